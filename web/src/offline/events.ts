import type { EventDetail, Found, TraceEvent, Tracks, Viewport } from '../api/timeline_types';
import type { Cell, Histogram, Report, Table, Unit } from '../api/types';
import { abridged, matcher } from '../timeline/matcher';
import { clamp, firstWhere } from '../timeline/span';

const BINS = 40;
const THINNED = 'It needs every event, and the timeline was thinned. Use `warpglass view`.';

function section(
  key: string,
  units: Record<string, Unit>,
  rows: Cell[][],
): Report['sections'][number] {
  const columns: Table['columns'] = Object.entries(units).map(([name, unit]) => ({
    name,
    unit,
    priority: 'normal',
  }));
  return {
    key,
    title: '',
    shape: 'table',
    table: { columns, rows, offset: 0, total: rows.length, notes: [] },
  };
}

const durationOf = (event: TraceEvent) => event.end_ns - event.start_ns;
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const rising = (numbers: number[]) => numbers.sort((a, b) => a - b);

/** The routes that need single events, answered by going through those that the file holds. */
export class Events {
  /** In order of their starts. */
  private readonly all: TraceEvent[];
  private readonly rows = new Map<string, TraceEvent[]>();
  private readonly thinned = new Set<string>();

  constructor(
    whole: Viewport,
    private readonly tracks: Tracks,
  ) {
    for (const track of whole.tracks) {
      for (const [row, { events, buckets }] of 'rows' in track ? track.rows.entries() : []) {
        if (buckets) this.thinned.add(track.id);
        const inRow: TraceEvent[] = [];
        events.name.forEach((index, at) => {
          const name = whole.names[index];
          const [start_ns = 0, end_ns = 0] = [events.start_ns[at], events.end_ns[at]];
          const before = inRow.at(-1);
          const nth = before?.start_ns === start_ns ? before.nth + 1 : 0;
          if (name) inRow.push({ ...name, track: track.id, row, nth, start_ns, end_ns });
        });
        this.rows.set(`${track.id},${row}`, inRow);
      }
    }
    this.all = [...this.rows.values()].flat();
    this.all.sort((a, b) => a.start_ns - b.start_ns);
  }

  private whole(ids: string[] | undefined): Tracks['tracks'] {
    const tracks = this.tracks.tracks.filter(
      ({ id, kind }) => ids?.includes(id) ?? kind === 'stream',
    );
    if (tracks.some(({ id }) => this.thinned.has(id))) throw new Error(THINNED);
    return tracks;
  }

  private rowOf(track: string | null, row: number): TraceEvent[] {
    return this.rows.get(`${track},${row}`) ?? [];
  }

  private nearest(track: string, row: number, time: number, nth: number): TraceEvent | undefined {
    const events = this.rowOf(track, row);
    const starts = events.map(({ start_ns }) => start_ns);
    const at = firstWhere(starts, (ns) => ns >= time);
    const [before, next] = [events[at - 1], events[at]];
    const event = before && (!next || time - before.end_ns < next.start_ns - time) ? before : next;
    if (!event || (this.thinned.has(track) && (time < event.start_ns || time > event.end_ns)))
      return;
    return events
      .filter(({ start_ns }) => start_ns === event.start_ns)
      .slice(0, nth + 1)
      .at(-1);
  }

  private find(query: URLSearchParams): TraceEvent | undefined {
    const number = (name: string) => Number(query.get(name));
    const [track, name] = [query.get('track'), query.get('name')];
    if (track && query.has('at_ns'))
      return this.nearest(track, number('row'), number('at_ns'), number('nth'));
    const [from, to] = [number('from_ns'), number('to_ns')];
    const fits = (event: TraceEvent) =>
      track
        ? event.track === track &&
          (!query.has('row') || event.row === number('row')) &&
          event.start_ns < to &&
          (event.start_ns >= from || event.end_ns > from)
        : event.kind === query.get('kind') && event.start_ns === number('start_ns');
    const rank = (event: TraceEvent) =>
      track ? -durationOf(event) : Math.abs(event.end_ns - number('end_ns'));
    return this.all
      .filter(
        (event) => fits(event) && (!name || name === event.name || name === abridged(event.name)),
      )
      .sort((a, b) => rank(a) - rank(b))[0];
  }

  event(query: URLSearchParams): EventDetail {
    const found = this.find(query);
    if (!found) throw new Error('This file does not hold that event. Use `warpglass view`.');
    const row = this.rowOf(found.track, found.row);
    const event =
      row[clamp(row.indexOf(found) + Number(query.get('step')), 0, row.length - 1)] ?? found;
    return {
      event,
      table: null,
      fields: [],
      related: [],
      related_total: 0,
      related_span: null,
      ranges: [],
      counters: null,
      stack: null,
    };
  }

  search(query: URLSearchParams): Found {
    const matches = matcher(query.get('q') ?? '', query.has('exact'));
    const found = this.all.filter(
      ({ kind, name }) =>
        kind !== 'gpu_range' && kind !== 'idle' && kind !== 'busy' && matches?.(name),
    );
    const starts = found.map(({ start_ns }) => start_ns);
    const before = (name: string) => firstWhere(starts, (ns) => ns >= Number(query.get(name)));
    const wanted = query.has('index')
      ? Number(query.get('index'))
      : query.has('before_ns')
        ? before('before_ns') - 1
        : before('from_ns');
    const index = found.length > 0 ? (wanted + found.length) % found.length : null;
    return {
      count: found.length,
      index,
      event: found[index ?? 0] ?? null,
      pending: [],
      thinned: this.thinned.size > 0,
    };
  }

  span(query: URLSearchParams): Report {
    const [from, to] = [Number(query.get('from_ns')), Number(query.get('to_ns'))];
    const within = (event: TraceEvent) =>
      Math.min(to, event.end_ns) - Math.max(from, event.start_ns);
    const byTrack = new Map(
      this.whole(query.get('tracks')?.split(',')).map(({ id, name }) => [
        id,
        { name, count: 0, busy: 0, until: from },
      ]),
    );
    const byName = new Map<string, TraceEvent[]>();
    for (const event of this.all) {
      const track = byTrack.get(event.track);
      if (!track || event.start_ns >= to || (event.end_ns <= from && event.start_ns < from))
        continue;
      const end = Math.min(to, event.end_ns);
      track.count++;
      track.busy += Math.max(0, end - Math.max(track.until, event.start_ns));
      track.until = Math.max(track.until, end);
      if (!byName.get(event.name)?.push(event)) byName.set(event.name, [event]);
    }
    const names = [...byName].map(([name, events]) => {
      const durations = rising(events.map(durationOf));
      return [
        name,
        events[0]?.kind ?? null,
        events.length,
        sum(events.map(within)),
        Math.round(sum(durations) / events.length),
        durations[0] ?? null,
        durations.at(-1) ?? null,
      ];
    });
    const tracks = [...byTrack.values()]
      .filter(({ count }) => count > 0)
      .map(({ name, count, busy }) => [name, count, busy, busy / (to - from)]);
    return {
      notes: [],
      sections: [
        section(
          'names',
          {
            name: 'name',
            kind: 'plain',
            count: 'count',
            total_ns: 'duration',
            mean_ns: 'duration',
            min_ns: 'duration',
            max_ns: 'duration',
          },
          names.sort((a, b) => Number(b[3]) - Number(a[3])),
        ),
        section(
          'tracks',
          { name: 'name', count: 'count', busy_ns: 'duration', busy: 'share' },
          tracks,
        ),
      ],
    };
  }

  histogram(query: URLSearchParams): Histogram {
    this.whole(undefined);
    const wanted = query.get('name');
    const durations = rising(
      this.all.filter(({ kind, name }) => kind === 'kernel' && name === wanted).map(durationOf),
    );
    const [least, most] = [durations[0] ?? 0, durations.at(-1) ?? -1];
    const log = most > 20 * least;
    const base = Math.max(least, 1);
    const edge = (bin: number) =>
      log
        ? Math.round(base * ((most + 1) / base) ** (bin / BINS))
        : least + Math.floor(((most + 1 - least) * bin) / BINS);
    const edges = Array.from({ length: BINS + 1 }, (_, bin) => (bin === 0 ? least : edge(bin)));
    const edges_ns = durations.length > 0 ? [...new Set(edges)] : [];
    const counts = edges_ns
      .slice(1)
      .map(
        (upper, bin) => durations.filter((ns) => ns >= (edges_ns[bin] ?? 0) && ns < upper).length,
      );
    const [min_ns, max_ns] = [durations[0] ?? null, durations.at(-1) ?? null];
    return {
      count: durations.length,
      min_ns,
      max_ns,
      scale: log ? 'log' : 'linear',
      edges_ns,
      counts,
    };
  }
}
