import { get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { Signal } from '../app/signal';
import type { Project, TeamSession } from './types';

export const session = new Signal<TeamSession | null>(null);

export async function refreshSession() {
  session.set(await get<TeamSession>('api/session'));
}

/** Loads the page anew, so that nothing of this user's stays in memory for the next. */
export async function logOut() {
  await send('POST', 'api/team/logout');
  // Setting the hash would open the list of traces, whose requests would now be refused.
  history.replaceState(null, '', location.pathname);
  location.reload();
}

export const serverUrl = () => (location.origin + location.pathname).replace(/\/$/, '');

export const projectApi = (name: string) => `api/team/projects/${encodeURIComponent(name)}`;

/** The list that the server gives under `name`. */
export async function list<Item>(path: string, name: string, query = {}): Promise<Item[]> {
  return (await get<Record<string, Item[]>>(path, query))[name] ?? [];
}

export const useProjects = () => useLoad(() => list<Project>('api/team/projects', 'projects'), []);
