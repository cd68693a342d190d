import { href, parseRoute, type Query, type Route } from './route';
import { Signal, useSignal } from './signal';

export const route = new Signal<Route>(parseRoute(location.hash));
addEventListener('hashchange', () => route.set(parseRoute(location.hash)));

/** Goes to what `href` returned. With `replace`, Back skips the view that is left. */
export function navigate(to: string, { replace = false } = {}) {
  if (replace) history.replaceState(null, '', to);
  else history.pushState(null, '', to);
  route.set(parseRoute(location.hash));
}

/** Changes some of this page's parameters, in place. */
export function setQuery(changes: Query) {
  const { path, query } = route.value;
  // After Back or a link, the URL changes before `hashchange` comes. A write from a timer in
  // between would bring the old page back.
  const inUrl = parseRoute(location.hash);
  if (inUrl.path !== path || inUrl.query.toString() !== query.toString()) return;
  navigate(href(path, { ...Object.fromEntries(query), ...changes }), { replace: true });
}

export function useRoute(): Route {
  return useSignal(route);
}

/** Like useState, but kept in the URL. */
export function useParam(name: string, fallback = ''): [string, (value: string) => void] {
  const value = useRoute().query.get(name) ?? fallback;
  return [value, (next) => setQuery({ [name]: next === fallback ? null : next })];
}
