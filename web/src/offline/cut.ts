/** Cuts a viewport from the one that covers the whole trace, as the server would from its index. */
import type { EventRow, RowBuckets, RowEvents, SeriesData, Viewport } from '../api/timeline_types';
import { bucketAt, eventsIn, type Grid } from '../timeline/coverage';

const edgeOf = (grid: Grid, index: number) =>
  grid.from_ns + Math.floor((index * (grid.to_ns - grid.from_ns)) / grid.buckets);

function pick(events: RowEvents, indexes: number[]): RowEvents {
  const column = (values: number[]) => indexes.map((index) => values[index] ?? 0);
  return {
    start_ns: column(events.start_ns),
    end_ns: column(events.end_ns),
    name: column(events.name),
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
    const first = bucketAt(this.grid, start);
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

function cutRow(row: EventRow, whole: Grid, grid: Grid): EventRow {
  const { start_ns: starts, end_ns: ends, name: names } = row.events;
  const [first, last] = eventsIn(row, { from: grid.from_ns, to: grid.to_ns - 1 });
  const inView = Array.from({ length: Math.max(0, last - first) }, (_, index) => first + index);
  if (!row.buckets && inView.length <= grid.buckets)
    return { events: pick(row.events, inView), buckets: null };

  const tally = new Tally(grid);
  if (row.buckets) {
    const { busy, count, name } = row.buckets;
    for (
      let at = Math.max(0, bucketAt(whole, grid.from_ns));
      at < whole.buckets && edgeOf(whole, at) < grid.to_ns;
      at++
    ) {
      if (name[at] !== -1)
        tally.add(
          edgeOf(whole, at),
          edgeOf(whole, at + 1),
          name[at] ?? -1,
          (busy[at] ?? 0) / 1000,
          count[at],
        );
    }
  } else {
    for (const at of inView) tally.add(starts[at] ?? 0, ends[at] ?? 0, names[at] ?? -1);
  }
  const long = (2 * (grid.to_ns - grid.from_ns)) / grid.buckets;
  return {
    events: pick(
      row.events,
      inView.filter((at) => (ends[at] ?? 0) - (starts[at] ?? 0) >= long),
    ),
    buckets: tally.buckets(),
  };
}

/** Buckets become points at their starts, which any viewport can be drawn from. */
function asPoints(series: SeriesData, whole: Grid): SeriesData {
  const value = series.buckets?.mean;
  return value
    ? {
        id: series.id,
        buckets: null,
        points: { time_ns: value.map((_, at) => edgeOf(whole, at)), value },
      }
    : series;
}

export function cutViewport(whole: Viewport, query: URLSearchParams): Viewport {
  const [from_ns, to_ns] = [Number(query.get('from_ns')), Number(query.get('to_ns'))];
  const grid = { from_ns, to_ns, buckets: Math.min(Number(query.get('buckets')), to_ns - from_ns) };
  const [wanted, collapsed] = [query.get('tracks')?.split(','), query.get('collapsed')?.split(',')];
  const tracks = whole.tracks
    .filter(({ id }) => wanted?.includes(id))
    .map((track) => {
      if (!('rows' in track)) return asPoints(track, whole);
      // Further rows lie within the first, or nearly so.
      const rows = collapsed?.includes(track.id) ? track.rows.slice(0, 1) : track.rows;
      return { id: track.id, rows: rows.map((row) => cutRow(row, whole, grid)) };
    });
  return { ...grid, revision: whole.revision, names: whole.names, tracks };
}
