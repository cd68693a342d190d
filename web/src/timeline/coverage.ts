import type { EventRow, RowEvents, Viewport } from '../api/timeline_types';
import { firstWhere, lengthOf, type Span } from './span';

/** For each pixel of a row: how much of its time is taken, and by which name above all. */
export interface Coverage {
  share: Float32Array;
  name: Int32Array;
}

export type Grid = Pick<Viewport, 'from_ns' | 'to_ns' | 'buckets'>;

export function bucketAt(grid: Grid, time: number): number {
  return Math.floor(((time - grid.from_ns) * grid.buckets) / (grid.to_ns - grid.from_ns));
}

/** Where a bucket starts. The product can be too large for a double, so it is taken in parts. */
export function edgeOf({ from_ns, to_ns, buckets }: Grid, index: number): number {
  const rest = (to_ns - from_ns) % buckets;
  return (
    from_ns + ((to_ns - from_ns - rest) / buckets) * index + Math.floor((rest * index) / buckets)
  );
}

/** Where the event at an index of a viewport's row lies in its track. */
export function placeIn(events: RowEvents, at: number, row: number) {
  const [start_ns = 0, end_ns = 0] = [events.start_ns[at], events.end_ns[at]];
  let nth = 0;
  for (let other = at - 1; events.start_ns[other] === start_ns; other--)
    if (events.row?.[other] === events.row?.[at]) nth++;
  return { row: events.row?.[at] ?? row, nth, start_ns, end_ns };
}

/** The indexes of the events that touch `view`, from `first` up to `last`. */
export function eventsIn({ events }: EventRow, view: Span): [first: number, last: number] {
  return [
    firstWhere(events.end_ns, (end) => end >= view.from),
    firstWhere(events.start_ns, (start) => start > view.to),
  ];
}

let scratch = { share: new Float32Array(), name: new Int32Array(), largest: new Float32Array() };

/**
 * An event too short to draw counts for the time that it took and no more, so that a sparse track
 * looks sparse. Events `wideNs` long or more are left out, for the caller to draw by themselves.
 * This runs for each row of each frame, so the next call reuses the result's memory.
 */
export function coverageOf(
  row: EventRow,
  grid: Grid,
  view: Span,
  width: number,
  wideNs = Infinity,
): Coverage {
  if (scratch.share.length !== width) {
    scratch = {
      share: new Float32Array(width),
      name: new Int32Array(width),
      largest: new Float32Array(width),
    };
  }
  const [share, name, largest] = [
    scratch.share.fill(0),
    scratch.name.fill(-1),
    scratch.largest.fill(0),
  ];
  const pixelNs = lengthOf(view) / width;
  if (row.buckets) {
    for (let x = 0; x < width; x++) {
      const first = bucketAt(grid, view.from + (x + 0.01) * pixelNs);
      const count = Math.max(1, bucketAt(grid, view.from + (x + 1.01) * pixelNs) - first);
      let sum = 0;
      let most = -1;
      for (let at = Math.max(0, first); at < Math.min(grid.buckets, first + count); at++) {
        const busy = row.buckets.busy[at] ?? 0;
        const longest = row.buckets.name[at] ?? -1;
        sum += busy;
        if (busy <= most || longest < 0) continue;
        most = busy;
        name[x] = longest;
      }
      share[x] = sum / count / 1000;
    }
  }

  const [first, last] = eventsIn(row, view);
  for (let at = first; at < last; at++) {
    const start = row.events.start_ns[at] ?? 0;
    const end = row.events.end_ns[at] ?? 0;
    // In a folded track an event may overlap the one before, and that time counts once.
    const free = at > 0 ? Math.max(start, row.events.end_ns[at - 1] ?? 0) : start;
    const left = Math.max(0, (free - view.from) / pixelNs);
    const right = Math.min(width, (end - view.from) / pixelNs);
    if (end - start >= wideNs) {
      name.fill(-1, Math.ceil(left), Math.floor(right));
    } else if (!row.buckets) {
      for (let x = Math.floor(left); x < width && (x < right || x <= left); x++) {
        const part = Math.min(right, x + 1) - Math.max(left, x);
        share[x] = (share[x] ?? 0) + part;
        if (part < (largest[x] ?? 0)) continue;
        largest[x] = part;
        name[x] = row.events.name[at] ?? -1;
      }
    }
  }
  return { share, name };
}
