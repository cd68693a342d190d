import { part } from '../api/answers';
import { href, type Query } from '../app/route';

export const traceApi = (id: string) => `api/traces/${part(id)}` as const;

/** A link to a trace's page, such as "timeline". */
export function traceHref(id: string, page = 'summary', query: Query = {}): string {
  return href(`/t/${encodeURIComponent(id)}/${page}`, query);
}

export function compareHref(before: string, after: string): string {
  return traceHref(after, 'compare', { before });
}

// With `go`, the timeline brings what the link names into view, and then takes `go` out.

/** The timeline, with the event of that kind and those times selected. */
export function eventHref(id: string, kind: string, start: number, end: number | null): string {
  return traceHref(id, 'timeline', { kind, start, end, go: true });
}

/** The timeline, with a span selected and perhaps a device's or a thread's tracks in sight. */
export function spanHref(id: string, from: number, to: number, near: Query = {}): string {
  return traceHref(id, 'timeline', {
    span: `${from},${Math.max(to, from + 1)}`,
    ...near,
    go: true,
  });
}

/** The timeline, at the first event with that name. */
export function searchHref(id: string, name: string): string {
  return traceHref(id, 'timeline', { q: name, exact: true, go: true });
}
