/** The timeline's part of docs/api.md. */
import type { Cell, Table, Unit } from './types';

export type EventKind =
  | 'kernel'
  | 'copy'
  | 'memset'
  | 'graph'
  | 'call'
  | 'range'
  | 'operator'
  | 'python'
  | 'mark'
  | 'gpu_range'
  | 'migration'
  | 'overhead'
  | 'cpu'
  | 'idle'
  | 'busy';
export type TrackKind =
  | 'busy'
  | 'idle'
  | 'stream'
  | 'gpu_ranges'
  | 'migrations'
  | 'ranges'
  | 'calls'
  | 'marks'
  | 'overheads'
  | 'cpu'
  | 'series';

export interface EventName {
  name: string;
  kind: EventKind;
  open: boolean;
}

export interface TraceEvent extends EventName {
  track: string;
  row: number;
  /** Among the row's events that start at the same time, which have no length. */
  nth: number;
  start_ns: number;
  end_ns: number;
}

export interface Group {
  id: string;
  kind: 'device' | 'process';
  name: string;
  detail: string;
}

export interface Track {
  id: string;
  group: string;
  kind: TrackKind;
  name: string;
  detail: string;
  events: number;
  rows?: number;
  hidden?: number;
  busy_ns?: number;
  source?: string;
  unit?: string;
  min?: number | null;
  max?: number | null;
  device: number | null;
  process: number | null;
  rank: number | null;
  stream: number | null;
  thread: number | null;
}

export interface Loss {
  start_ns: number;
  end_ns: number;
  severity: string;
  code: string;
  count: number;
  message: string;
  process: number | null;
}

export interface Tracks {
  revision: number;
  pending: string[];
  duration_ns: number;
  groups: Group[];
  tracks: Track[];
  losses: Loss[];
  capture_off: { start_ns: number; end_ns: number; process: number | null }[];
  notes: string[];
}

export interface RowEvents {
  start_ns: number[];
  end_ns: number[];
  name: number[];
  /** Each event's own row, in a folded track whose events overlap. */
  row?: number[];
}

export interface RowBuckets {
  /** Events near an edge were shared between its two buckets. */
  blurred: boolean;
  /** In thousandths. */
  busy: number[];
  count: number[];
  name: number[];
}

export interface EventRow {
  events: RowEvents;
  buckets: RowBuckets | null;
}

export interface EventsData {
  id: string;
  rows: EventRow[];
}

export interface SeriesBuckets {
  blurred: boolean;
  min: (number | null)[];
  max: (number | null)[];
  mean: (number | null)[];
}

export interface SeriesData {
  id: string;
  points: { time_ns: number[]; value: (number | null)[] } | null;
  buckets: SeriesBuckets | null;
}

export interface Viewport {
  revision: number;
  from_ns: number;
  to_ns: number;
  buckets: number;
  names: EventName[];
  tracks: (EventsData | SeriesData)[];
}

export interface EventDetail {
  event: TraceEvent;
  /** The SQL table that `fields` come from. */
  table: string | null;
  fields: { name: string; value: Cell; unit: Unit; meaning: string }[];
  related: { relation: 'call' | 'work' | 'range'; event: TraceEvent }[];
  related_total: number;
  related_span: { start_ns: number; end_ns: number } | null;
  ranges: TraceEvent[];
  counters: Table | null;
  stack: Table | null;
}

export interface Found {
  count: number;
  index: number | null;
  event: TraceEvent | null;
  pending: string[];
  /** Only from an exported file, which may lack some events. */
  thinned?: boolean;
}
