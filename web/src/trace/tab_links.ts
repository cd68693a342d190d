import { useRef } from 'preact/hooks';
import { isOffline } from '../api/client';
import type { Trace } from '../api/types';
import type { Query } from '../app/route';
import { useRoute } from '../app/router';
import { eventQuery } from '../timeline/url_state';
import { filtersOf, withoutFilters } from './filter_query';
import { traceHref } from './links';

/** A tab leads back to where its page was left, under the filters that are in force now. */
export function useTabLinks(trace: Trace, page: string): (to: string) => string {
  const route = useRoute();
  const left = useRef(new Map<string, URLSearchParams>()).current;
  left.set(page, route.query);
  return (to) => {
    const last = (to !== page && left.get(to)) || new URLSearchParams();
    const query: Query = withoutFilters(last);
    if (to === 'timeline' && !eventQuery(last) && !isOffline()) {
      const { from_ns, to_ns } = filtersOf(route);
      query.span = (from_ns ?? to_ns) && `${from_ns ?? 0},${to_ns ?? trace.duration_ns}`;
    }
    return traceHref(trace.id, to, query);
  };
}
