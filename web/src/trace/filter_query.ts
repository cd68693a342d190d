/**
 * Which filters are in force, and how a link takes them along. Most pages have them as parameters
 * of their own. Those that show the whole trace keep them in `filters` for the next page, and on
 * the timeline a selected span is the filter by time.
 */
import { isOffline } from '../api/client';
import { queryString, type Query, type Route } from '../app/route';
import { parseSpan } from '../timeline/span';

/** Each parameter, with the kind of filter that the API counts it as. */
export const filterKinds = {
  from_ns: 'time',
  to_ns: 'time',
  process: 'process',
  pid: 'process',
  rank: 'process',
  device: 'device',
  stream: 'stream',
  range: 'range',
  in_range: 'range',
};
export type FilterName = keyof typeof filterKinds;
export type Filters = Partial<Record<FilterName, string>>;

const filterNames = Object.keys(filterKinds) as FilterName[];
export const NO_FILTERS: Query = Object.fromEntries(filterNames.map((name) => [name, null]));

export const showsWholeTrace = (page: string) => page === 'timeline' || page === 'sql';

export function filtersOf({ path, query }: Route): Filters {
  if (isOffline()) return {};
  const page = path.split('/')[3] ?? '';
  const given = showsWholeTrace(page) ? new URLSearchParams(query.get('filters') ?? '') : query;
  const filters: Filters = {};
  for (const name of filterNames) {
    const value = given.get(name);
    if (value) filters[name] = value;
  }
  const [from, to] = query.get('span')?.split(',') ?? [];
  const span = page === 'timeline' && parseSpan(from, to);
  if (!span) return filters;
  return { ...filters, from_ns: `${Math.floor(span.from)}`, to_ns: `${Math.ceil(span.to)}` };
}

/** The parameters of a link to `page`. Those in `query` win over the filters. */
export function withFilters(page: string, query: Query, filters: Filters): Query {
  if (!showsWholeTrace(page)) return { ...filters, ...query };
  const kept = query.span ? { ...filters, from_ns: null, to_ns: null } : filters;
  return { ...query, filters: queryString(kept).slice(1) };
}

/** A page's own parameters. */
export function withoutFilters(query: URLSearchParams): Query {
  return Object.fromEntries([...query].filter(([name]) => !Object.hasOwn(filterKinds, name)));
}
