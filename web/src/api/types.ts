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
  | 'share_change';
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
  mode: 'view' | 'team' | 'export';
}

export interface TraceEntry {
  id: string;
  name: string;
  bytes: number;
  modified_ms: number;
}

export interface Trace {
  id: string;
  name: string;
  state: 'ready';
  revision: number;
  live: boolean;
  complete: boolean;
  pending: string[];
  bytes: number;
  duration_ns: number;
  wall_origin_ns: string | null;
  rows: Partial<Record<string, number>>;
}

export type TraceState =
  | Trace
  | { name: string; state: 'opening'; progress: number | null }
  | { name: string; state: 'failed'; error: string };

export interface Histogram {
  count: number;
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
