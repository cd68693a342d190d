/** Visits every route of `view`, `serve` and the export, so that each answer takes all its forms. */
import { execFileSync } from 'node:child_process';
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Archive } from '../../src/offline/archive';
import { followedBy, NOTHING } from '../../src/team/checksum';
import {
  fixture,
  sourceDir,
  startWarpglass,
  temporaryFolder,
  view,
  viewWithLaunch,
  warpglass,
} from '../browser/support/warpglass';
import { Client, until } from './client';
import type { Sample } from './shapes';

const TOUR = fixture('store/fixtures/v1_tour.wg');
const SAMPLED = fixture('counters/captures/sampled.wg');
const PYTORCH = fixture('import/fixtures/pytorch.json');
const RARE_ROWS = join(sourceDir, 'web/tests/api/rare_rows.json');
const CAPTURES = [
  TOUR,
  SAMPLED,
  PYTORCH,
  RARE_ROWS,
  fixture('store/fixtures/v1_hang.wg'),
  fixture('counters/captures/exact.wg'),
  fixture('inspect/captures/faults.wg'),
  fixture('explain/captures/pageable_copy-slow.wg'),
  fixture('import/fixtures/generic.json'),
];
const PASSWORD = 'a long password';

/** Asks for the details of one event of each kind on each track. */
async function tourEvents(client: Client, parts: string[]) {
  const { names, tracks } = await client.ask('GET api/traces/{}/timeline', {
    parts,
    query: { buckets: 8192 },
  });
  for (const track of tracks) {
    const kinds = new Set();
    for (const [row, { events }] of 'rows' in track ? track.rows.entries() : []) {
      for (const [at, name] of events.name.entries()) {
        if (kinds.has(names[name]?.kind)) continue;
        kinds.add(names[name]?.kind);
        const query = { track: track.id, row, at_ns: events.start_ns[at] };
        await client.ask('GET api/traces/{}/event', { parts, query });
      }
    }
  }
}

async function tourTrace(client: Client, id: string, hasSql: boolean) {
  const parts = [id];
  const state = await until(
    () => client.ask('GET api/traces/{}', { parts }),
    (now) => now.state === 'failed' || (now.state === 'ready' && now.pending.length === 0),
  );
  if (state.state !== 'ready') throw new Error(`${state.name}: ${state.error}`);
  for (const buckets of [1, 50]) {
    await client.ask('GET api/traces/{}/timeline', { parts, query: { buckets } });
  }
  const { tracks } = await client.ask('GET api/traces/{}/tracks', { parts });
  const collapsed = tracks.flatMap(({ id, rows = 1 }) => (rows > 1 ? id : [])).join();
  await client.ask('GET api/traces/{}/timeline', { parts, query: { collapsed } });
  await tourEvents(client, parts);
  const span = { from_ns: 0, to_ns: state.duration_ns + 1 };
  await client.ask('GET api/traces/{}/span', { parts, query: span });
  for (const q of ['a', 'no such name']) {
    await client.ask('GET api/traces/{}/search', { parts, query: { q } });
  }
  for (const { name } of (await client.ask('GET api/traces/{}/views', { parts })).views) {
    await client.ask('GET api/traces/{}/views/{}', { parts: [id, name], query: { limit: 50 } });
  }
  await client.ask('GET api/traces/{}/summary', { parts });
  await client.ask('GET api/traces/{}/explain', { parts });
  await client.ask('GET api/traces/{}/diff', { parts, query: { before: id } });
  await client.ask('GET api/traces/{}/sections/{}/{}', { parts: [id, 'summary', 'kernels'] });
  for (const scale of ['linear', 'log']) {
    await client.ask('GET api/traces/{}/histogram', { parts, query: { name: 'math', scale } });
  }
  await client.ask('GET api/traces/{}/collective', { parts, query: { start_ns: 0, end_ns: 1 } });
  await client.ask('GET api/traces/{}/schema', { parts });
  if (hasSql) {
    await client.ask('POST api/traces/{}/sql', {
      parts,
      body: 'FROM kernels',
      query: { limit: 1 },
    });
  }
}

export async function tourView(samples: Sample[], hasSql: boolean) {
  const client = new Client(await view(...CAPTURES), samples);
  await client.ask('GET api/session');
  for (const { id } of (await client.ask('GET api/traces')).traces) {
    if (id !== 'all') await tourTrace(client, id, hasSql && id === '1');
  }
  await client.attempt('GET api/traces/{}', { parts: ['absent'] });

  const drop = async (body: Uint8Array) =>
    (await client.ask('POST api/traces', { query: { name: 'dropped.wg' }, body })).id;
  const whole = readFileSync(TOUR);
  await tourTrace(client, await drop(whole.subarray(0, -50)), false);
  const damaged = [await drop(whole.fill(1, 200, 300))];
  await until(
    () => client.ask('GET api/traces/{}', { parts: damaged }),
    ({ state }) => state === 'failed',
  );
}

/** A trace is being opened for as long as its pipe gives nothing. */
export async function tourOpening(samples: Sample[]) {
  const pipe = join(temporaryFolder(), 'pipe.wg');
  execFileSync('mkfifo', [pipe]);
  const writer = openSync(pipe, 'r+');
  const client = new Client(await view(pipe), samples);
  await client.ask('GET api/traces/{}', { parts: ['1'] });
  closeSync(writer);
}

/** A run has no trace for as long as nobody reads the pipe that is its output. */
export async function tourLaunch(samples: Sample[]) {
  const folder = temporaryFolder();
  const { url, key } = await viewWithLaunch(folder);
  const client = new Client(url, samples, { Authorization: `Bearer ${key}` });
  await client.ask('GET api/session');
  const query = { path: 'run.toml' };
  await client.ask('PUT api/launch/settings', { query, body: 'command=true' });
  await client.ask('GET api/launch/settings', { query });
  await client.ask('GET api/launch');
  const latest = async () => (await client.ask('GET api/launch/runs')).runs[0];

  execFileSync('mkfifo', [join(folder, 'pipe')]);
  const stuck = client.attempt('POST api/launch/runs', {
    body: 'command=true&output=pipe&force=true',
  });
  await until(latest, (run) => run?.trace === null);
  await client.ask('POST api/launch/runs/{}/{}', { parts: [1, 'stop'] });
  await stuck;

  const { id } = await client.ask('POST api/launch/runs', { body: 'command=true' });
  await until(latest, (run) => run?.status === 0);
  await client.ask('GET api/launch/runs/{}/output', { parts: [id] });
}

async function tourAccounts(client: Client, invitation: string) {
  await client.ask('GET api/session');
  const account = { name: 'ada', password: PASSWORD };
  await client.ask('POST api/team/register', { body: { ...account, invitation } });
  await client.ask('POST api/team/logout');
  await client.ask('POST api/team/login', { body: account });
  await client.ask('POST api/team/password', {
    body: { old_password: PASSWORD, password: PASSWORD },
  });
  await client.ask('GET api/session');
  await client.ask('PATCH api/team/settings', { body: { open_registration: true } });
  await client.ask('PATCH api/team/users/{}', { parts: ['bob'], body: { admin: false } });
  await client.ask('GET api/team/users');

  await client.ask('POST api/team/projects', { body: { name: 'spare' } });
  await client.ask('PATCH api/team/projects/{}', { parts: ['spare'], body: { quota_bytes: 1 } });
  const member = ['spare', 'bob'];
  await client.ask('POST api/team/projects/{}/members', {
    parts: ['spare'],
    body: { name: 'bob', role: 'member' },
  });
  await client.ask('PUT api/team/projects/{}/members/{}', {
    parts: member,
    body: { role: 'viewer' },
  });
  await client.ask('GET api/team/projects/{}/members', { parts: ['spare'] });
  await client.ask('DELETE api/team/projects/{}/members/{}', { parts: member });
  await client.ask('GET api/team/projects');
  await client.ask('DELETE api/team/projects/{}', { parts: ['spare'] });

  for (const body of [{}, { project: 'default' }]) {
    await client.ask('POST api/team/invitation', {
      body: await client.ask('POST api/team/invitations', { body }),
    });
  }
  for (const { id } of (await client.ask('GET api/team/invitations')).invitations) {
    await client.ask('DELETE api/team/invitations/{}', { parts: [id] });
  }
}

/** Someone who has an account follows a link of each role. */
async function tourInvitations(admin: Client, guest: Client) {
  await guest.ask('POST api/team/register', { body: { name: 'eve', password: PASSWORD } });
  for (const role of ['viewer', 'member', 'owner']) {
    const body = await admin.ask('POST api/team/invitations', {
      body: { project: 'default', role },
    });
    await guest.ask('POST api/team/invitation', { body });
    await guest.ask('POST api/team/join', { body });
  }
}

/** Sends a file as the page does, and lists the traces at each step. */
async function upload(client: Client, file_name: string, bytes: Uint8Array) {
  const whole = followedBy(NOTHING, Uint8Array.from(bytes).buffer);
  const body = { project: 'default', file_name, fingerprint: `${whole.checksum}-0` };
  await client.ask('POST api/uploads/plan', { body });
  const parts = [(await client.ask('POST api/uploads', { body })).id];
  await client.ask('POST api/uploads/plan', { body });
  await client.ask('GET api/team/traces');
  const query = { offset: 0, checksum: whole.checksum };
  await client.ask('PATCH api/uploads/{}', { parts, query, body: bytes });
  await until(
    () => client.ask('POST api/uploads/{}/finish', { parts, body: whole }),
    ({ state }) => state === 'completed' || state === 'failed',
  );
}

export async function tourServe(samples: Sample[], hasSql: boolean) {
  const data = ['--data', join(temporaryFolder(), 'data')];
  const server = startWarpglass([
    'serve',
    ...data,
    '--listen',
    '127.0.0.1:0',
    '--request-log',
    'off',
  ]);
  const [, url = '', invitation = ''] = await server.printed(/(http:\S+\/)#\/join\/(\w+)\s/);
  await warpglass(['serve', 'user', 'add', 'bob', ...data]);
  const client = new Client(url, samples);
  await client.attempt('GET api/team/traces');
  await tourAccounts(client, invitation);
  await tourInvitations(client, new Client(url, samples));

  const body = { name: 'cluster', project: 'default' };
  const { id: keyId, key } = await client.ask('POST api/team/keys', { body });
  await warpglass(['upload', '--url', url, SAMPLED], { WARPGLASS_API_KEY: key, no_proxy: '*' });
  await client.ask('DELETE api/team/keys/{}', { parts: [keyId] });
  await warpglass(['serve', 'key', 'add', '--user', 'ada', '--metrics', ...data]);
  await client.ask('GET api/team/keys');

  // The large one is surely seen while it is being processed.
  for (const path of [TOUR, PYTORCH, writeManyMarks()]) {
    await upload(client, basename(path), readFileSync(path));
  }
  await upload(client, 'damaged.wg', readFileSync(TOUR).fill(1, 200, 300));
  const { kernels } = await until(
    () => client.ask('GET api/team/projects/{}/kernels', { parts: ['default'] }),
    (answer) => answer.kernels.some(({ name }) => name === 'math'),
  );
  for (const { id } of [...kernels, { id: 0 }]) {
    await client.ask('GET api/team/projects/{}/kernels/{}', { parts: ['default', id] });
  }
  await client.ask('GET api/traces');
  for (const { id } of (await client.ask('GET api/team/traces')).traces) {
    await tourTrace(client, id, hasSql);
    await client.ask('PATCH api/team/traces/{}', { parts: [id], body: { tags: ['nightly'] } });
    await client.ask('DELETE api/team/traces/{}', { parts: [id] });
  }
}

/** So many that the timeline is thinned, and that the server stops counting the rows of `marks`. */
export function writeManyMarks(): string {
  const path = join(temporaryFolder(), 'marks.json.gz');
  const mark = (ts: number) => ({ ph: 'I', name: 'tick', pid: 1, tid: 1, ts });
  writeFileSync(
    path,
    gzipSync(JSON.stringify(Array.from({ length: 210_000 }, (_, ts) => mark(ts)))),
  );
  return path;
}

/** The data inside an exported page, by the routes that it stands for. */
export async function tourExport(samples: Sample[], trace = SAMPLED) {
  const file = join(temporaryFolder(), 'run.html');
  await warpglass(['export', trace, '--format', 'html', '-o', file]);
  const [, json = ''] =
    /id="warpglass-data">(.*?)<\/script>/s.exec(readFileSync(file, 'utf8')) ?? [];
  const data = JSON.parse(json) as Record<string, unknown>;
  const archive = new Archive(data);
  for (const [path, stored] of Object.entries(data)) {
    if (!path.startsWith('api/')) continue;
    const answer = path.includes('/views/') ? archive.answer(path, {}) : stored;
    samples.push({ route: `GET ${path.replace(/(traces|views)\/[^/]+/g, '$1/{}')}`, answer });
  }
  // The page searches by itself, and then says whether the file lacks events.
  const answer = archive.answer('api/traces/1/search', { q: 'math' });
  samples.push({ route: 'GET api/traces/{}/search', answer });
}
