import type { EventDetail, Found, TraceEvent, Tracks, Viewport } from '../api/timeline_types';
import type { Cell, Histogram, Report, Table, Unit } from '../api/types';
import { matcher } from '../timeline/matcher';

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
  private readonly all: TraceEvent[] = [];
  private readonly thinned = new Set<string>();

  constructor(
    whole: Viewport,
    private readonly tracks: Tracks,
  ) {
    for (const track of whole.tracks) {
      for (const [row, { events, buckets }] of 'rows' in track ? track.rows.entries() : []) {
        if (buckets) this.thinned.add(track.id);
        events.name.forEach((index, at) => {
          const name = whole.names[index];
          if (name)
            this.all.push({
              ...name,
              track: track.id,
              row,
              start_ns: events.start_ns[at] ?? 0,
              end_ns: events.end_ns[at] ?? 0,
            });
        });
      }
    }
    this.all.sort((a, b) => a.start_ns - b.start_ns);
  }

  private whole(ids: string[] | undefined): Tracks['tracks'] {
    const tracks = this.tracks.tracks.filter(
      ({ id, kind }) => ids?.includes(id) ?? kind === 'stream',
    );
    if (tracks.some(({ id }) => this.thinned.has(id))) throw new Error(THINNED);
    return tracks;
  }

  event(query: URLSearchParams): EventDetail {
    const number = (name: string) => Number(query.get(name));
    const [at, track, row, kind, start] = [
      number('at_ns'),
      query.get('track'),
      number('row'),
      query.get('kind'),
      number('start_ns'),
    ];
    const distance = (event: TraceEvent) =>
      track
        ? Math.max(0, event.start_ns - at, at + 0.5 - event.end_ns)
        : Math.abs(event.end_ns - number('end_ns'));
    const candidates = this.all.filter((event) =>
      track
        ? event.track === track && event.row === row
        : event.kind === kind && event.start_ns === start,
    );
    const event = candidates.reduce(
      (best, one) => (best && distance(best) <= distance(one) ? best : one),
      candidates[0],
    );
    if (!event || (track && this.thinned.has(track) && distance(event) > 1)) {
      throw new Error('This file does not hold that event. Use `warpglass view`.');
    }
    return {
      event,
      table: null,
      fields: [],
      related: [],
      related_total: 0,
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
    const from = Number(query.get('from_ns'));
    const wanted = query.has('index')
      ? Number(query.get('index'))
      : Math.max(
          0,
          found.findIndex((event) => event.start_ns >= from),
        );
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
    const matches = matcher(query.get('name') ?? '', true);
    const durations = rising(
      this.all
        .filter(({ kind, name, open }) => kind === 'kernel' && !open && matches?.(name))
        .map(durationOf),
    );
    const [least, most] = [durations[0] ?? 0, (durations.at(-1) ?? 0) + 1];
    const log = least > 0 && most > 20 * least;
    const edge = (share: number) =>
      Math.round(log ? least * (most / least) ** share : least + (most - least) * share);
    const edges_ns = [...new Set(Array.from({ length: BINS + 1 }, (_, bin) => edge(bin / BINS)))];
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
