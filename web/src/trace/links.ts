import { part } from '../api/answers';
import { href, type Query } from '../app/route';
import { route } from '../app/router';
import { filtersOf, withFilters } from './filter_query';

export const traceApi = (id: string) => `api/traces/${part(id)}` as const;

/** A link to a trace's page, such as "timeline". From a page of that trace, it keeps the filters. */
export function traceHref(id: string, page = 'summary', query: Query = {}): string {
  const trace = `/t/${encodeURIComponent(id)}`;
  const filters = `${route.value.path}/`.startsWith(`${trace}/`) ? filtersOf(route.value) : {};
  return href(`${trace}/${page}`, withFilters(page, query, filters));
}

export function compareHref(before: string, after: string): string {
  return traceHref(after, 'compare', { before });
}

// With `go`, the timeline brings what the link names into view, and then takes `go` out.

/** The timeline, with the event of that kind and those times selected. `more` may tell it apart. */
export function eventHref(
  id: string,
  kind: string,
  start: number,
  end: number | null,
  more: Query = {},
): string {
  return traceHref(id, 'timeline', { kind, start, end, ...more, go: true });
}

/** The timeline, with a span selected and perhaps a device's or a thread's tracks in sight. */
export function spanHref(id: string, from: number, to: number, near: Query = {}): string {
  return traceHref(id, 'timeline', {
    span: `${from},${Math.max(to, from + 1)}`,
    ...near,
    go: true,
  });
}

/** The timeline, at the first event with that name, from the start of the filter's span on. */
export function searchHref(id: string, name: string): string {
  const { from_ns, to_ns } = filtersOf(route.value);
  return traceHref(id, 'timeline', { q: name, exact: true, from: from_ns, to: to_ns, go: true });
}
