import type { EventDetail, Found, TraceEvent, Tracks, Viewport } from '../api/timeline_types';
import type { Histogram, Report } from '../api/types';
import { abridged, searchFor } from '../timeline/matcher';
import { clamp, firstWhere } from '../timeline/span';
import { durationOf, histogramOf, spanReport } from './statistics';

const THINNED = 'It needs every event, and the timeline was thinned. Use `warpglass view`.';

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
    const wanted = searchFor(query.get('q') ?? '', query.has('exact'));
    const found = this.all.filter(
      (event) => event.kind !== 'gpu_range' && event.kind !== 'busy' && wanted?.matches(event),
    );
    const starts = found.map(({ start_ns }) => start_ns);
    const before = (name: string) => firstWhere(starts, (ns) => ns >= Number(query.get(name)));
    const asked = query.has('index')
      ? Number(query.get('index'))
      : query.has('before_ns')
        ? before('before_ns') - 1
        : before('from_ns');
    const index = found.length > 0 ? (asked + found.length) % found.length : null;
    return {
      count: found.length,
      index,
      event: found[index ?? 0] ?? null,
      pending: [],
      thinned: this.thinned.size > 0,
    };
  }

  span(query: URLSearchParams): Report {
    const span = { from: Number(query.get('from_ns')), to: Number(query.get('to_ns')) };
    return spanReport(this.all, this.whole(query.get('tracks')?.split(',')), this.tracks, span);
  }

  histogram(query: URLSearchParams): Histogram {
    this.whole(undefined);
    const wanted = query.get('name');
    return histogramOf(this.all.filter(({ kind, name }) => kind === 'kernel' && name === wanted));
  }
}
