/** Cuts a viewport from the one that covers the whole trace, as the server would from its index. */
import type { EventRow, RowBuckets, RowEvents, Viewport } from '../api/timeline_types';
import { bucketAt, edgeOf, eventsIn, type Grid } from '../timeline/coverage';
import { abridged } from '../timeline/matcher';
import { cutSeries } from './series';

/** An event, and the row that it is in. */
interface Item {
  start: number;
  end: number;
  name: number;
  row: number;
}

function itemsIn(row: EventRow, number: number, grid: Grid): Item[] {
  const { start_ns, end_ns, name } = row.events;
  const [first, last] = eventsIn(row, { from: grid.from_ns, to: grid.to_ns - 1 });
  const items: Item[] = [];
  for (let at = first; at < last; at++) {
    const [start = 0, end = 0] = [start_ns[at], end_ns[at]];
    if (start >= grid.from_ns || end > grid.from_ns)
      items.push({ start, end, name: name[at] ?? -1, row: number });
  }
  return items;
}

/** Those that lie within no other, in order of their starts. */
function outermost(items: Item[]): Item[] {
  let reached = -1;
  return items
    .sort((a, b) => a.start - b.start || b.end - a.end)
    .filter(({ start, end }) => {
      if (end <= reached && start < reached) return false;
      reached = end;
      return true;
    });
}

function eventsOf(items: Item[], folded: boolean): RowEvents {
  return {
    start_ns: items.map(({ start }) => start),
    end_ns: items.map(({ end }) => end),
    name: items.map(({ name }) => name),
    ...(folded && { row: items.map(({ row }) => row) }),
  };
}

/** Adds up stretches of time, each of which is `density` busy. */
class Tally {
  private readonly covered: number[];
  private readonly longest: number[];
  private readonly count: number[];
  private readonly name: number[];

  constructor(private readonly grid: Grid) {
    const filled = (value: number) => new Array<number>(grid.buckets).fill(value);
    [this.covered, this.longest, this.count, this.name] = [
      filled(0),
      filled(-1),
      filled(0),
      filled(-1),
    ];
  }

  add(start: number, end: number, name: number, density = 1, count = 1) {
    let first = bucketAt(this.grid, start);
    // Edges are rounded down, so a time may be the first of the next bucket.
    if (edgeOf(this.grid, first + 1) <= start) first++;
    if (first >= 0 && first < this.grid.buckets)
      this.count[first] = (this.count[first] ?? 0) + count;
    for (
      let at = Math.max(0, first);
      at < this.grid.buckets && (at === first || edgeOf(this.grid, at) < end);
      at++
    ) {
      const overlap =
        Math.min(end, edgeOf(this.grid, at + 1)) - Math.max(start, edgeOf(this.grid, at));
      this.covered[at] = (this.covered[at] ?? 0) + density * Math.max(0, overlap);
      if ((end - start) * density > (this.longest[at] ?? 0))
        [this.longest[at], this.name[at]] = [(end - start) * density, name];
    }
  }

  buckets(): RowBuckets {
    const busy = this.covered.map((ns, at) =>
      Math.min(1000, Math.ceil((1000 * ns) / (edgeOf(this.grid, at + 1) - edgeOf(this.grid, at)))),
    );
    return { blurred: false, busy, count: this.count, name: this.name };
  }
}

/** Of a row that was thinned, only its buckets over the whole trace are known. */
function recount({ busy, count, name }: RowBuckets, whole: Grid, grid: Grid): RowBuckets {
  const tally = new Tally(grid);
  for (
    let at = Math.max(0, bucketAt(whole, grid.from_ns));
    at < whole.buckets && edgeOf(whole, at) < grid.to_ns;
    at++
  ) {
    const [from, to] = [edgeOf(whole, at), edgeOf(whole, at + 1)];
    if (name[at] !== -1) tally.add(from, to, name[at] ?? -1, (busy[at] ?? 0) / 1000, count[at]);
  }
  return tally.buckets();
}

function bucketsOf(items: Item[], grid: Grid): RowBuckets {
  const tally = new Tally(grid);
  for (const { start, end, name } of items) tally.add(start, end, name);
  return tally.buckets();
}

/** Time that several rows cover counts once. */
function foldedBuckets(items: Item[], grid: Grid): RowBuckets {
  const union = outermost([...items]).map((item, at, all) => ({
    ...item,
    start: Math.max(item.start, all[at - 1]?.end ?? 0),
  }));
  return { ...bucketsOf(items, grid), busy: bucketsOf(union, grid).busy };
}

/** Where the second is busier, it takes the first one's place. */
function busiest(a: RowBuckets, b: RowBuckets): RowBuckets {
  const of = (at: number) => ((b.busy[at] ?? 0) > (a.busy[at] ?? 0) || a.name[at] === -1 ? b : a);
  return {
    blurred: true,
    busy: a.busy.map((_, at) => of(at).busy[at] ?? 0),
    count: a.count.map((count, at) => count + (b.count[at] ?? 0)),
    name: a.name.map((_, at) => of(at).name[at] ?? -1),
  };
}

/** One row as it is, or several as one. */
function cutRows(rows: EventRow[], whole: Grid, grid: Grid): EventRow {
  const folded = rows.length > 1;
  const items = rows.flatMap((row, number) => itemsIn(row, number, grid));
  const listed = (some: Item[]) => eventsOf(folded ? outermost(some) : some, folded);
  const thinned = rows.flatMap(({ buckets }) => (buckets ? recount(buckets, whole, grid) : []));
  if (thinned.length === 0 && items.length <= grid.buckets)
    return { events: listed(items), buckets: null };

  const exact = items.filter(({ row }) => !rows[row]?.buckets);
  const long = (2 * (grid.to_ns - grid.from_ns)) / grid.buckets;
  return {
    events: listed(items.filter(({ start, end }) => end - start >= long)),
    buckets: thinned.reduce(busiest, (folded ? foldedBuckets : bucketsOf)(exact, grid)),
  };
}

const overlapping = new WeakMap<EventRow[], boolean>();

/** Whether the first row fails to cover the others, as it does when kernels overlap. */
function overlaps(rows: EventRow[], whole: Grid): boolean {
  const known =
    overlapping.get(rows) ??
    outermost(rows.flatMap((row, number) => itemsIn(row, number, whole))).some(
      ({ row }) => row > 0,
    );
  overlapping.set(rows, known);
  return known;
}

const shortNames = new WeakMap<Viewport, Viewport['names']>();

export function cutViewport(whole: Viewport, query: URLSearchParams): Viewport {
  const from_ns = Number(query.get('from_ns') ?? whole.from_ns);
  const to_ns = Number(query.get('to_ns') ?? whole.to_ns);
  const buckets = Math.min(Number(query.get('buckets') ?? 1000), to_ns - from_ns);
  const grid = { from_ns, to_ns, buckets };
  const [wanted, collapsed] = [query.get('tracks')?.split(','), query.get('collapsed')?.split(',')];
  const tracks = whole.tracks
    .filter(({ id }) => wanted?.includes(id) ?? true)
    .map((track) => {
      if (!('rows' in track)) return cutSeries(track, whole, grid);
      const { id, rows } = track;
      const parts = collapsed?.includes(id)
        ? [overlaps(rows, whole) ? rows : rows.slice(0, 1)]
        : rows.map((row) => [row]);
      return { id, rows: parts.map((part) => cutRows(part, whole, grid)) };
    });
  const names =
    shortNames.get(whole) ?? whole.names.map((one) => ({ ...one, name: abridged(one.name) }));
  shortNames.set(whole, names);
  return { ...grid, revision: whole.revision, names, tracks };
}
