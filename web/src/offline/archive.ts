import type { Tracks, Viewport } from '../api/timeline_types';
import type { Table } from '../api/types';
import { queryString, type Query } from '../app/route';
import { matching, parseSort, rowsOf, sorted } from '../table/model';
import { formatCount } from '../text/format';
import { cutViewport } from './cut';
import { Events } from './events';

export const TRACE_ID = '1';
const TRACE = `api/traces/${TRACE_ID}/`;

function pageOf(stored: Table, query: URLSearchParams): Table {
  const name = query.get('name');
  const named = rowsOf(stored).filter(
    (row) => !name || row.cell('name') === name || row.cell('kernel') === name,
  );
  const table = sorted(
    matching({ ...stored, rows: named.map((row) => row.cells) }, query.get('match') ?? ''),
    parseSort(query.get('sort') ?? ''),
  );
  const offset = Number(query.get('offset'));
  const cut =
    stored.total === stored.rows.length
      ? []
      : [`This file holds only the first ${formatCount(stored.rows.length)} rows of the table.`];
  return {
    ...table,
    rows: table.rows.slice(offset, offset + Number(query.get('limit') ?? Infinity)),
    offset,
    total: table.rows.length,
    notes: [...stored.notes, ...cut],
  };
}

/** Answers the API's routes from what `export --format html` put in the file. */
export class Archive {
  private events?: Events;

  constructor(private readonly answers: Record<string, unknown>) {}

  answer(path: string, parameters: Query): unknown {
    const query = new URLSearchParams(queryString(parameters));
    const route = path.slice(TRACE.length);
    const stored = this.answers[path];
    // The exporter stores a refusal as the server would have sent it.
    const { error } = (stored ?? {}) as { error?: string | null };
    if (error) throw new Error(error);
    if (route === 'timeline') return cutViewport(stored as Viewport, query);
    if (route.startsWith('views/') && stored) return pageOf(stored as Table, query);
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
