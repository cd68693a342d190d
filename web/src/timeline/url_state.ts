/** The timeline's state as parameters of the URL. docs/dashboard.md lists them. */
import { useLayoutEffect } from 'preact/hooks';
import type { TraceEvent } from '../api/timeline_types';
import type { Query } from '../app/route';
import { route, setQuery } from '../app/router';
import type { Camera } from './camera';
import { parseSpan, type Span } from './span';

const OF_AN_EVENT = [
  'track',
  'row',
  'at',
  'nth',
  'within',
  'kind',
  'start',
  'end',
  'name',
  'correlation',
];
const NO_SELECTION = Object.fromEntries(
  [...OF_AN_EVENT, 'related', 'span', 'device', 'thread', 'process', 'go'].map((name) => [
    name,
    null,
  ]),
);

export const clearSelection = () => setQuery(NO_SELECTION);

export function selectSpan({ from, to }: Span) {
  setQuery({ ...NO_SELECTION, span: `${from},${Math.max(to, from + 1)}` });
}

/** Selects the longest event of that name in a span: the one that a tooltip names for a pixel. */
export function selectLongest(track: string, row: number | null, { from, to }: Span, name: string) {
  setQuery({ ...NO_SELECTION, track, row, within: `${from},${to}`, name });
}

export function selectEvent({ track, row, nth, start_ns, end_ns }: TraceEvent) {
  const at = start_ns + Math.floor((end_ns - start_ns) / 2);
  setQuery({ ...NO_SELECTION, track, row, at, nth: nth || null });
}

/** Differs whenever another event is selected, or the page is left. */
export function selectionKey(): string {
  const { path, query } = route.value;
  return [path, query.get('span'), ...OF_AN_EVENT.map((name) => query.get(name))].join();
}

/** What to ask the route `event` for, or null if no event is selected. */
export function eventQuery(query: URLSearchParams): Query | null {
  const given = (...names: string[]) =>
    Object.fromEntries(names.map((name) => [name, query.get(name)]));
  const page = { related_offset: query.get('related') };
  if (query.has('at')) return { ...given('track', 'row', 'nth'), at_ns: query.get('at'), ...page };
  if (query.has('within')) {
    const [from_ns, to_ns] = listIn(query, 'within');
    return { ...given('track', 'row', 'name'), from_ns, to_ns, ...page };
  }
  if (!query.has('start')) return null;
  const times = { start_ns: query.get('start'), end_ns: query.get('end') };
  return { ...given('kind', 'name', 'correlation'), ...times, ...page };
}

export function selectedSpan(query: URLSearchParams): Span | null {
  const [from, to] = (query.get('span') ?? '').split(',');
  return parseSpan(from, to);
}

const viewIn = (query: URLSearchParams) => parseSpan(query.get('from'), query.get('to'));

export function listIn(query: URLSearchParams, name: string): string[] {
  return query.get(name)?.split(',') ?? [];
}

/** Takes the keys that are in a list out of it, and adds the others. */
export function toggleIn(name: 'fold' | 'pin', ...keys: string[]) {
  const list = listIn(route.value.query, name);
  setQuery({
    [name]: [
      ...list.filter((key) => !keys.includes(key)),
      ...keys.filter((key) => !list.includes(key)),
    ].join(),
  });
}

/** Browsers limit how often a page may change its URL. */
const SETTLE_MS = 250;

/** The URL follows the camera once it rests, and the camera follows any other change of the URL. */
export function useCameraInUrl(camera: Camera) {
  useLayoutEffect(() => {
    const { path } = route.value;
    const cameraPart = () => ['from', 'to', 'y'].map((name) => route.value.query.get(name)).join();
    let known: string | undefined;
    let writing = false;
    let timer: ReturnType<typeof setTimeout> | undefined;
    const read = () => {
      if (route.value.path !== path || cameraPart() === known) return;
      known = cameraPart();
      if (writing) return;
      camera.jumpTo(viewIn(route.value.query) ?? camera.whole);
      camera.scroll.set(Number(route.value.query.get('y')) || 0);
    };
    const write = () => {
      if (route.value.path !== path) return;
      const { from, to } = camera.view.value;
      const view = camera.showsWhole
        ? { from: 0, to: null }
        : { from: Math.round(from), to: Math.round(to) };
      writing = true;
      setQuery({ ...view, y: Math.round(camera.scroll.value) || null });
      writing = false;
    };
    const writeSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(write, SETTLE_MS);
    };
    read();
    const watches = [
      route.watch(read),
      camera.view.watch(writeSoon),
      camera.scroll.watch(writeSoon),
    ];
    return () => {
      clearTimeout(timer);
      watches.forEach((stop) => stop());
    };
  }, [camera]);
}
