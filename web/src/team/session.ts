import { part } from '../api/answers';
import { ApiError, get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { Signal } from '../app/signal';
import type { TeamSession } from './types';

export const session = new Signal<TeamSession | null>(null);

let lastUser: string | undefined;
const forgetters: (() => void)[] = [];

/** `forget` runs at a log-out, and when another user has logged in, in this tab or any other. */
export function onOtherUser(forget: () => void) {
  forgetters.push(forget);
}

export async function refreshSession() {
  const answer = await get('api/session');
  if (answer.mode !== 'team') return;
  // Someone whose session only expired finds things as they were.
  if (answer.user && lastUser && answer.user !== lastUser) forgetters.forEach((forget) => forget());
  lastUser = answer.user ?? lastUser;
  session.set(answer);
}

/** Passes over a refusal with that status. */
const unless = (status: number) => (thrown: unknown) => {
  if (!(thrown instanceof ApiError) || thrown.status !== status) throw thrown;
};

/** Loads the page anew at `hash`, so that nothing of this user's stays in memory for the next. */
export async function logOut(hash = '') {
  await send('POST', 'api/team/logout').catch(unless(401));
  forgetters.forEach((forget) => forget());
  // Setting the hash would open the list of traces, whose requests would now be refused.
  history.replaceState(null, '', location.pathname + hash);
  location.reload();
}

/** It is as well if someone else already has. */
export const deleteTrace = (id: string) =>
  send('DELETE', `api/team/traces/${part(id)}`).catch(unless(404));

export const serverUrl = () => (location.origin + location.pathname).replace(/\/$/, '');

export const projectApi = (name: string) => `api/team/projects/${part(name)}` as const;

export const useProjects = () => useLoad(async () => (await get('api/team/projects')).projects, []);
