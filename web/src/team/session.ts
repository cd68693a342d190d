import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { Signal } from '../app/signal';
import type { TeamSession } from './types';

export const session = new Signal<TeamSession | null>(null);

export async function refreshSession() {
  const answer = await get('api/session');
  if (answer.mode === 'team') session.set(answer);
}

/** Loads the page anew, so that nothing of this user's stays in memory for the next. */
export async function logOut() {
  await send('POST', 'api/team/logout');
  // Setting the hash would open the list of traces, whose requests would now be refused.
  history.replaceState(null, '', location.pathname);
  location.reload();
}

export const serverUrl = () => (location.origin + location.pathname).replace(/\/$/, '');

export const projectApi = (name: string) => `api/team/projects/${part(name)}` as const;

export const useProjects = () => useLoad(async () => (await get('api/team/projects')).projects, []);
