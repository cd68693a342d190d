import type { EventRow, Viewport } from '../../src/api/timeline_types';

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}

/** Events in a row, of very different lengths and with very different gaps. */
export function randomRow(random: (bound: number) => number, count: number): EventRow {
  const row: EventRow = { events: { start_ns: [], end_ns: [], name: [] }, buckets: null };
  for (let time = 0; row.events.name.length < count;) {
    row.events.start_ns.push((time += random(10 ** random(4))));
    row.events.end_ns.push((time += 1 + random(10 ** random(4))));
    row.events.name.push(random(2));
  }
  return row;
}

export function busyNs({ events }: EventRow, from: number, to: number): number {
  const within = (start: number, at: number) =>
    Math.max(0, Math.min(to, events.end_ns[at] ?? 0) - Math.max(from, start));
  return events.start_ns.map(within).reduce((sum, ns) => sum + ns, 0);
}

export function wholeTrace(row: EventRow): Viewport {
  const names = ['add', 'multiply'].map((name) => ({ name, kind: 'kernel' as const, open: false }));
  return {
    revision: 1,
    from_ns: 0,
    to_ns: row.events.end_ns.at(-1) ?? 0,
    buckets: 1000,
    names,
    tracks: [{ id: 's', rows: [row] }],
  };
}
