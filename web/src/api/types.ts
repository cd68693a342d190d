/** The answers that docs/api.md describes. Times are nanoseconds from the trace's start. */

export type Unit =
  | 'plain'
  | 'name'
  | 'prose'
  | 'count'
  | 'real'
  | 'duration'
  | 'time'
  | 'bytes'
  | 'rate'
  | 'share'
  | 'duration_change'
  | 'share_change'
  | 'flops';
export type Priority =
  'data_only' | 'detail' | 'unless_empty' | 'normal' | 'unless_zero' | 'essential';
export type Cell = string | number | boolean | null;

export interface Column {
  name: string;
  unit: Unit;
  priority: Priority;
}

export interface Table {
  columns: Column[];
  rows: Cell[][];
  offset: number;
  total: number | null;
  notes: string[];
}

export interface Report {
  sections: {
    key: string;
    title: string;
    shape: 'table' | 'list' | 'data' | 'record';
    table: Table;
  }[];
  notes: string[];
}

export interface Session {
  mode: 'view' | 'export';
  version: string;
  /** Set by `view --launch`. */
  launch?: boolean;
}

export interface TraceEntry {
  id: string;
  name: string;
  bytes: number;
  modified_ms: number;
}

interface TraceStatus {
  id: string;
  name: string;
  /** From 0 to 1, or null if it is not known. */
  progress: number | null;
}

export interface Trace extends TraceStatus {
  state: 'ready';
  error: null;
  revision: number;
  /** Changes when another trace takes the file's place. */
  run: string;
  live: boolean;
  complete: boolean;
  /** It was imported from a file that ends early. */
  cut_short: boolean;
  pending: string[];
  /** How far the first of them has come. */
  pending_progress: number | null;
  bytes: number;
  duration_ns: number;
  origin_ns: string;
  wall_origin_ns: string | null;
  rows: Partial<Record<string, number>>;
}

export type TraceState = Trace | OpeningTrace | FailedTrace;

interface OpeningTrace extends TraceStatus {
  state: 'opening';
  error: null;
}

interface FailedTrace extends TraceStatus {
  state: 'failed';
  error: string;
}

export interface View {
  name: string;
  /** What the view has a row for. */
  rows: string;
  filters: string[];
}

export interface Histogram {
  count: number;
  min_ns: number | null;
  max_ns: number | null;
  scale: 'linear' | 'log';
  edges_ns: number[];
  counts: number[];
}

export interface Schema {
  tables: {
    name: string;
    meaning: string;
    rows: number;
    columns: { name: string; type: string; meaning: string }[];
  }[];
}
