/** `view --launch`. tests/view/launch_test.cpp has the routes, signals and files. */
import { readdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { card, eventually, fact, settled } from './support/dashboard';
import { printed, show } from './support/figures';
import { withChromium } from './support/fixtures';
import {
  demoProgram,
  startWarpglass,
  temporaryFolder,
  view,
  viewWithLaunch,
  warpglass,
} from './support/warpglass';

const open = withChromium();
const field = (page: Page, name: string) => page.locator(`[name=${name}]`);
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const status = (page: Page, run: number) => card(page, `Run ${run}`).getByRole('status');
const launches = (page: Page) => fact(page.locator('.stats'), 'Kernel launches');

async function unlock(page: Page, key: string) {
  await page.getByLabel('Launch key').fill(key);
  await press(page, 'Unlock');
}

/** Takes the browser's own notes on refused requests out of the list. */
function expectRefusals(problems: string[], ...statuses: number[]) {
  const seen = problems.splice(0).map((problem) => Number(/status of (\d+)/.exec(problem)?.[1]));
  expect(seen).toEqual(statuses);
}

test('set up a run, start it, see its 50 launches, and rerun it from the saved file', async () => {
  const folder = temporaryFolder();
  const { url, key } = await viewWithLaunch(folder);
  const { page, problems } = await open(url);
  await page.getByRole('link', { name: 'Launch' }).click();
  await unlock(page, key);

  await field(page, 'command').fill(basename(demoProgram));
  await press(page, 'Start');
  await eventually(page.getByRole('alert')).toContain('no such command');
  await field(page, 'env').fill(`PATH=${dirname(demoProgram)}:/usr/bin\nTOKEN=hunter2\n`);
  await field(page, 'capture-skip').fill('2');
  await press(page, 'Start');
  await eventually(page.getByRole('alert')).toContain('need --capture-range');
  expect(await field(page, 'capture-skip').getAttribute('aria-invalid')).toBe('true');
  await field(page, 'capture-skip').fill('');
  await field(page, 'api').selectOption('all');
  await field(page, 'no-detail').check();
  await press(page, 'Start');
  await eventually(status(page, 1)).toBe('Finished');
  await eventually(launches(page)).toBe('50');
  await eventually(card(page, 'Output')).toContain('50 kernel');
  expect(await page.getByRole('alert').count()).toBe(0);

  await page.getByRole('link', { name: 'Summary' }).click();
  await eventually(card(page, 'Kernels')).toContain('vector_add');
  await show(page, '/launch');
  const file = join(folder, 'run.toml');
  writeFileSync(file, 'stacks = true\n');
  await press(page, 'Save…');
  await press(page, 'Save');
  await press(page, 'Replace');
  await eventually(page.locator('.launch-bar .command')).toBe(`warpglass trace --config ${file}`);
  expectRefusals(problems, 422, 400, 409);

  // Another day: a new server, in another folder, and a browser that it has started.
  const next = await viewWithLaunch(temporaryFolder());
  const { page: later } = await open(`${next.url}#/launch?key=${next.key}`);
  await press(later, 'Load…');
  expect(later.url()).toBe(`${next.url}#/launch`);
  await later.getByRole('dialog').getByLabel('File').fill(file);
  await press(later, 'Load');
  await expect.poll(() => field(later, 'folder').inputValue()).toBe(folder);
  expect(await field(later, 'api').inputValue()).toBe('all');
  expect(await field(later, 'no-detail').isChecked()).toBe(true);
  await press(later, 'Start');
  await eventually(status(later, 1)).toBe('Finished');
  await eventually(launches(later)).toBe('50');

  await warpglass(['trace', '--config', file, '-o', 'terminal.wg']);
  const kernels = await printed(['report', join(folder, 'terminal.wg'), '--view', 'kernels']);
  expect(kernels.map(({ calls }) => calls)).toEqual([50]);
  expect(readdirSync(folder).filter((name) => name.endsWith('.wg'))).toHaveLength(3);
});

test('a trace grows while its run goes on, and the shared link can only read it', async () => {
  const folder = temporaryFolder();
  const { url, key } = await viewWithLaunch(folder);
  const { page } = await open(`${url}#/launch?key=${key}`);
  const script = `printf "\\033[31m<b>red</b>\\377\\n"; until [ -e go ]; do sleep 0.05; done; $0; sleep 600`;
  await field(page, 'command').fill(`sh -c '${script}' ${demoProgram}`);
  await press(page, 'Start');
  await eventually(card(page, 'Output')).toBe('<b>red</b>\\xff\n');
  await eventually(launches(page)).toBe('0');
  writeFileSync(join(folder, 'go'), '');
  await page.reload();
  await eventually(launches(page)).toBe('50');
  await eventually(status(page, 1)).toContain('Running');

  expect(await page.content()).not.toContain(key);
  const guest = await open(page.url());
  await guest.page.getByLabel('Launch key').waitFor();
  expect(await guest.page.getByRole('button', { name: /Start|Stop/ }).count()).toBe(0);
  await unlock(guest.page, basename(url));
  await eventually(guest.page.getByRole('alert')).toContain('key is missing or wrong');
  const started = await guest.page.evaluate(
    async () => (await fetch('api/launch/runs', { method: 'POST', body: 'command=true' })).status,
  );
  expect(started).toBe(403);
  await show(guest.page, 'summary');
  await eventually(launches(guest.page)).toContain('50');
  expectRefusals(guest.problems, 403, 403);

  await press(page, 'Stop');
  await eventually(status(page, 1)).toBe('Stopped');
  await page.getByRole('link', { name: 'Timeline' }).click();
  await settled(page);
  await eventually(page.locator('.trace-bar').getByRole('status')).toBe('');
});

test('plain view and serve have no such page or route', async () => {
  const plain = await view(temporaryFolder());
  const { page } = await open(`${plain}#/launch`);
  await page.getByText('There is no such page').waitFor();
  expect(await page.getByRole('link', { name: 'Launch' }).count()).toBe(0);

  const serve = ['serve', '--data', join(temporaryFolder(), 'data'), '--listen', '127.0.0.1:0'];
  await expect(warpglass([...serve, '--launch'])).rejects.toThrow('--launch');
  const [team = ''] = await startWarpglass(serve).printed(/http:\/\/127.0.0.1:\d+\//);
  for (const url of [plain, team]) {
    const answer = await fetch(`${url}api/launch/runs`, { method: 'POST', body: 'command=true' });
    expect(answer.status).toBe(404);
  }
});
