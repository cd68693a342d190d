import { readFileSync, writeFileSync } from 'node:fs';
import { once } from 'node:events';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { downloadedBytes } from './support/dashboard';
import { dropFiles, withChromium } from './support/fixtures';
import { enter, follow, newTeam, press, row } from './support/team';
import { demoProgram, sourceDir, startWarpglass, warpglass } from './support/warpglass';

const open = withChromium();

async function makeKey(page: Page, url: string) {
  await follow(page, 'Settings');
  await press(page, 'New key');
  await page.getByRole('dialog').getByRole('textbox').fill('cluster');
  await press(page, 'Make key');
  const line = await page.getByText('export WARPGLASS_URL').innerText();
  expect(line).toContain(`WARPGLASS_URL=${url} `);
  return { WARPGLASS_URL: url, WARPGLASS_API_KEY: line.split('=').at(-1) ?? '', no_proxy: '*' };
}

async function expectFiftyLaunches(page: Page) {
  await follow(page, 'Kernels');
  await row(page, 'vector_add').getByRole('cell', { name: '50', exact: true }).first().waitFor();
}

test('a job that is traced with a new key shows while it runs, and whole after', async () => {
  const { page, folder, url } = await newTeam(open);
  const environment = await makeKey(page, url);
  await follow(page, 'Traces');
  await page.getByText('No traces yet').waitFor();

  const go = join(folder, 'go');
  const script = `until [ -e "$0" ]; do sleep 0.05; done; exec "$1"`;
  const options = [
    '--upload',
    '--upload-wait',
    '60s',
    '--name',
    'demo',
    '-o',
    join(folder, 'a.wg'),
  ];
  const job = startWarpglass(
    ['trace', ...options, '--', 'sh', '-c', script, go, demoProgram],
    environment,
  );
  await row(page, 'demo').getByText('live', { exact: true }).waitFor();
  await follow(page, 'demo');
  await page.getByRole('link', { name: 'Kernels', exact: true }).first().waitFor();
  await page.getByText('Live', { exact: true }).waitFor();

  const ended = once(job.child, 'exit');
  writeFileSync(go, '');
  expect(await ended).toEqual([0, null]);
  await expectFiftyLaunches(page);
  await follow(page, 'Traces');
  await row(page, 'demo').getByRole('cell', { name: '50', exact: true }).waitFor();

  await follow(page, 'Settings');
  expect(await page.content()).not.toContain(environment.WARPGLASS_API_KEY);
  await press(page, 'Revoke');
  await page.getByRole('dialog').getByRole('button', { name: 'Revoke' }).click();
  await row(page, 'cluster').getByText('revoked').waitFor();
  await expect(warpglass(['upload', join(folder, 'a.wg')], environment)).rejects.toThrow(/revoked/);
});

test('dropped files are planned, uploaded, found, compared and deleted', async () => {
  const { page, folder, url } = await newTeam(open);
  const [first, second] = [join(folder, 'first.wg'), join(folder, 'second.wg')];
  for (const file of [first, second]) await warpglass(['trace', '-o', file, '--', demoProgram]);
  await warpglass(['upload', first], await makeKey(page, url));
  const [notes, bad] = [join(folder, 'notes.txt'), join(folder, 'bad.wg')];
  writeFileSync(notes, 'hello');
  writeFileSync(bad, readFileSync(first).fill(1, 200, 300));

  await follow(page, 'Uploads');
  await page.getByText('Drop files or a folder here').waitFor();
  const pytorch = join(sourceDir, 'tests/import/fixtures/pytorch.json');
  await dropFiles(page, [first, second, pytorch, notes, bad]);
  await row(page, 'first.wg').getByText('Already there').waitFor();
  await row(page, 'notes.txt').getByText('Not a trace').waitFor();
  await row(page, 'second.wg').getByText('received').waitFor();

  let release = () => {};
  const held = new Promise<void>((done) => (release = done));
  await page.route(/offset=0&checksum/, (route) => held.then(() => route.continue()));
  await press(page, 'Upload 3 files');
  await row(page, 'second.wg').getByText('uploading').waitFor();
  release();
  await row(page, 'second.wg').getByText('completed').waitFor();
  await row(page, 'pytorch.json').getByText('completed').waitFor();
  await row(page, 'bad.wg').getByText('failed').waitFor();
  await row(page, 'second.wg').getByRole('link', { name: 'Open' }).click();
  await expectFiftyLaunches(page);

  await follow(page, 'History');
  await page.getByRole('button', { name: /vector_add/ }).click();
  await expect
    .poll(() => page.locator('.history-plot circle').count(), { timeout: 60_000 })
    .toBe(2);

  await follow(page, 'Traces');
  const download = row(page, 'second.wg').getByRole('link', { name: 'Download' });
  expect((await downloadedBytes(page, download)).equals(readFileSync(second))).toBe(true);

  const name = '<img src=x onerror=alert(1)>';
  await row(page, 'second.wg').getByRole('button', { name: 'Rename or tag' }).click();
  await page.getByRole('dialog').getByLabel('Name').fill(name);
  await page.getByRole('dialog').getByLabel('Tags').fill('main, nightly');
  await press(page, 'Save');
  await press(page, 'nightly');
  await page.getByText('1 trace', { exact: true }).waitFor();
  await page.getByLabel(`Select ${name}`).check();
  await page.getByRole('search').getByLabel('Tag').fill('');
  await page.getByLabel('Select first.wg').check();
  await press(page, 'Compare');
  await page.waitForURL(/compare\?before=/);

  await follow(page, 'Traces');
  await row(page, 'pytorch.json').getByRole('button', { name: 'Delete' }).click();
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await page.getByText('2 traces', { exact: true }).waitFor();
});

test('an invited user joins a project, and logs in again', async () => {
  const { page } = await newTeam(open);
  await follow(page, 'Settings');
  await follow(page, 'Users');
  await press(page, 'Invite');
  await page.getByRole('dialog').getByRole('combobox', { name: 'Role' }).selectOption('viewer');
  await press(page, 'Make link');

  const { page: guest } = await open(await page.getByText('/#/join/').innerText());
  await enter(guest, 'guest', 'Make account');
  await follow(guest, 'Uploads');
  await guest.getByText('You have no project to upload to').waitFor();
  await press(guest, 'guest');
  await press(guest, 'Log out');
  await guest.getByRole('heading', { name: 'Log in' }).waitFor();
  await enter(guest, 'guest', 'Log in');

  await follow(page, 'Projects');
  expect(await page.getByLabel('Role of guest').inputValue()).toBe('viewer');
});
