import { href, type Query } from '../app/route';

export const traceApi = (id: string) => `api/traces/${encodeURIComponent(id)}`;

/** A link to a trace's page, such as "timeline". */
export function traceHref(id: string, page = 'summary', query: Query = {}): string {
  return href(`/t/${encodeURIComponent(id)}/${page}`, query);
}

export function compareHref(before: string, after: string): string {
  return traceHref(after, 'compare', { before });
}
