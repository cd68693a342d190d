import type { Tracks, Viewport } from '../api/timeline_types';
import { queryString, type Query } from '../app/route';
import { cutViewport } from './cut';
import { Events } from './events';
import { Views, type Shared, type StoredTable } from './views';

export const TRACE_ID = '1';
const TRACE = `api/traces/${TRACE_ID}/`;
const FILTERS = [
  'from_ns',
  'to_ns',
  'process',
  'pid',
  'rank',
  'device',
  'stream',
  'kernel',
  'range',
];
const TAKES_FILTERS = /^(views\/|summary$|explain$|histogram$)/;

/** Answers the API's routes from what `export --format html` put in the file. */
export class Archive {
  private events?: Events;
  private views?: Views;

  constructor(private readonly answers: Record<string, unknown>) {}

  answer(path: string, parameters: Query): unknown {
    const query = new URLSearchParams(queryString(parameters));
    const route = path.slice(TRACE.length);
    const stored = this.answers[path];
    // The exporter stores a refusal as the server would have sent it.
    const { error } = (stored ?? {}) as { error?: string | null };
    if (error) throw new Error(error);
    if (route === 'timeline') return cutViewport(stored as Viewport, query);
    // The figures of the whole trace must not pass for those of a part.
    if (TAKES_FILTERS.test(route) && FILTERS.some((name) => query.has(name)))
      throw new Error('An exported page cannot filter the trace. Use `warpglass view`.');
    if (route.startsWith('views/') && stored) {
      this.views ??= new Views(this.answers.export as Shared);
      return this.views.page(route.slice('views/'.length), stored as StoredTable, query);
    }
    if (stored) return stored;
    if (route === 'event' || route === 'search' || route === 'span' || route === 'histogram') {
      this.events ??= new Events(
        this.answers[`${TRACE}timeline`] as Viewport,
        this.answers[`${TRACE}tracks`] as Tracks,
      );
      return this.events[route](query);
    }
    throw new Error('An exported page does not hold this. Use `warpglass view`.');
  }
}
