import { createContext } from 'preact';
import { useContext, useEffect, useRef } from 'preact/hooks';
import type { AnswerOf, RoutesAfter } from '../api/answers';
import { get } from '../api/client';
import type { Trace } from '../api/types';
import { useLoad, type Load } from '../api/use_load';
import { queryString, type Query } from '../app/route';
import { traceApi } from './links';

export const TraceContext = createContext<Trace | null>(null);

export function useTrace(): Trace {
  const trace = useContext(TraceContext);
  if (!trace) throw new Error('This page belongs to a trace.');
  return trace;
}

/**
 * The answer of one of the trace's routes, or null while `query` is. It is asked for again as the
 * trace grows, but never before the last answer came, and with a rest as long as that one took.
 */
export function useAnswer<Route extends RoutesAfter<'GET api/traces/{}/'>>(
  route: Route,
  query: Query | null = {},
  follows: 'bytes' | 'revision' = 'bytes',
): Load<AnswerOf<`GET api/traces/{}/${Route}`> | null> {
  const trace = useTrace();
  const path = `${traceApi(trace.id)}/${route}` as const;
  const version = trace[follows];
  const asked = useRef({ version, at: 0 });
  const load = useLoad(async () => {
    asked.current = { version, at: performance.now() };
    return query && get(path, query);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- the query's text stands for it
  }, [path, query && queryString(query)]);

  const { busy, reload } = load;
  const rest = useRef(0);
  const stale = version !== asked.current.version;
  useEffect(() => {
    if (!busy) rest.current = performance.now() - asked.current.at;
  }, [busy]);
  useEffect(() => {
    if (busy || !stale) return;
    const timer = setTimeout(reload, rest.current);
    return () => clearTimeout(timer);
  }, [busy, stale, reload]);
  return load;
}
