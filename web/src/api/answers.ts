/**
 * Every route that the page uses, with the type of its answer. The client takes no other path, and
 * tests/api compares these types with what real servers send.
 */
import type * as launch from '../launch/types';
import type * as team from '../team/types';
import type { EventDetail, Found, Tracks, Viewport } from './timeline_types';
import type * as core from './types';

type Done = Record<string, never>;

/** `{}` stands for a name or an id. */
export interface Answers {
  /** What any route answers when it fails. */
  failure: { error: string };

  'GET api/session': core.Session | team.TeamSession;
  'GET api/traces': { traces: core.TraceEntry[] };
  'POST api/traces': { id: string };
  'GET api/traces/{}': core.TraceState;
  'GET api/traces/{}/tracks': Tracks;
  'GET api/traces/{}/timeline': Viewport;
  'GET api/traces/{}/event': EventDetail;
  'GET api/traces/{}/span': core.Report;
  'GET api/traces/{}/search': Found;
  'GET api/traces/{}/views': { views: core.View[] };
  'GET api/traces/{}/views/{}': core.Table;
  'GET api/traces/{}/summary': core.Report;
  'GET api/traces/{}/explain': core.Report;
  'GET api/traces/{}/diff': core.Report;
  'GET api/traces/{}/sections/{}/{}': core.Table;
  'GET api/traces/{}/histogram': core.Histogram;
  'GET api/traces/{}/collective': core.Table;
  'GET api/traces/{}/schema': core.Schema;
  'POST api/traces/{}/sql': core.Table;

  'GET api/launch': launch.Form;
  'GET api/launch/settings': { values: launch.Values };
  'PUT api/launch/settings': { command: string };
  'GET api/launch/runs': { runs: launch.Run[] };
  'POST api/launch/runs': launch.Run;
  'GET api/launch/runs/{}/output': launch.Output;
  'POST api/launch/runs/{}/{}': Done;

  'POST api/team/register': Done;
  'POST api/team/invitation': team.Offer;
  'POST api/team/join': Done;
  'POST api/team/login': Done;
  'POST api/team/logout': Done;
  'POST api/team/password': Done;
  'PATCH api/team/settings': Done;
  'GET api/team/users': { users: team.User[] };
  'PATCH api/team/users/{}': Done;
  'GET api/team/invitations': { invitations: team.Invitation[] };
  'POST api/team/invitations': { invitation: string };
  'DELETE api/team/invitations/{}': Done;
  'GET api/team/keys': { keys: team.Key[] };
  'POST api/team/keys': { id: number; key: string };
  'DELETE api/team/keys/{}': Done;
  'GET api/team/projects': { projects: team.Project[] };
  'POST api/team/projects': Done;
  'PATCH api/team/projects/{}': Done;
  'DELETE api/team/projects/{}': Done;
  'GET api/team/projects/{}/members': { members: team.Member[] };
  'POST api/team/projects/{}/members': Done;
  'PUT api/team/projects/{}/members/{}': Done;
  'DELETE api/team/projects/{}/members/{}': Done;
  'GET api/team/projects/{}/kernels': team.KernelList;
  'GET api/team/projects/{}/kernels/{}': { runs: team.KernelRun[]; kernel: string | null };
  'GET api/team/traces': { total: number; traces: team.StoredTrace[] };
  'PATCH api/team/traces/{}': team.StoredTrace;
  'DELETE api/team/traces/{}': Done;

  'POST api/uploads/plan': team.Upload | { state: 'new' };
  'POST api/uploads': team.Upload;
  'PATCH api/uploads/{}': team.Upload;
  'POST api/uploads/{}/finish': team.Upload;
}

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

/** The rest of each route that begins with `Start`. */
export type RoutesAfter<
  Start extends string,
  Route = keyof Answers,
> = Route extends `${Start}${infer Rest}` ? Rest : never;

export type PathOf<M extends Method> = RoutesAfter<`${M} `>;
export type AnswerOf<Route extends string> = Route extends keyof Answers ? Answers[Route] : never;

/** A name or an id as a part of a path. Its type lets the compiler tell the route from the path. */
export const part = (value: string | number) => encodeURIComponent(value) as '{}';
