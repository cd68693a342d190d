/**
 * The launch key is kept in the tab's own storage, so that it outlives a reload and is in no link.
 * A cookie would go to every other server on localhost too.
 */
import { launchKey } from '../api/client';
import { route, setQuery } from '../app/router';

const NAME = `warpglass-launch-key ${location.pathname}`;

/** Storage throws where the browser forbids it, and then the key lasts until a reload. */
export function keepLaunchKey(key?: string) {
  try {
    if (key !== undefined) sessionStorage.setItem(NAME, key);
    launchKey.set(sessionStorage.getItem(NAME) ?? '');
  } catch {
    launchKey.set(key ?? '');
  }
}

/** The browser that `view` starts gets the key in the fragment, which it leaves before anything is drawn. */
export function takeLaunchKey() {
  const given = route.value.path === '/launch' ? route.value.query.get('key') : null;
  keepLaunchKey(given ?? undefined);
  if (given !== null) setQuery({ key: null });
}
