import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { gzipSync } from 'node:zlib';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { StoredTrace } from '../../src/team/types';
import { strangers, traces } from '../unit/sample_files';
import { firefoxPath } from './support/firefox';
import { dropFiles, withChromium } from './support/fixtures';
import { writePytorchTrace } from './support/pytorch_trace';
import { allowFailedRequests, enter, follow, newTeam, press, row } from './support/team';
import { fixture } from './support/warpglass';

const open = withChromium();
const TOUR = fixture('store/fixtures/v1_tour.wg');

async function uploadsPage() {
  const team = await newTeam(open);
  await follow(team.page, 'Uploads');
  await team.page.getByText('Drop files or a folder here').waitFor();
  const write = (name: string, bytes: Buffer) => {
    mkdirSync(dirname(join(team.folder, name)), { recursive: true });
    writeFileSync(join(team.folder, name), bytes);
    return join(team.folder, name);
  };
  const stored = async () => (await team.ask<{ traces: StoredTrace[] }>('GET', 'traces')).traces;
  return { ...team, write, stored };
}

const destination = (page: Page) => page.getByRole('combobox', { name: 'Project' });

test('the plan knows each kind of trace by its content, and names no other file to the server', async () => {
  const { page, write } = await uploadsPage();
  // Playwright is not told a request's body in Firefox, so the page notes it.
  const asked = await page.evaluateHandle(() => {
    const names: string[] = [];
    const original = fetch;
    window.fetch = (url, init) => {
      if ((url as string).includes('api/uploads/plan'))
        names.push((JSON.parse(init?.body as string) as { file_name: string }).file_name);
      return original(url, init);
    };
    return names;
  });
  const packed = gzipSync(readFileSync(writePytorchTrace('a.json', ['add', 'mul'])));
  const wanted: [string, Buffer, string][] = [
    ...traces(),
    ...traces().map(([name, bytes, kind]): [string, Buffer, string] => [
      `${name}.gz`,
      gzipSync(bytes),
      `${kind}, gzipped`,
    ]),
    ['cut.json.gz', packed.subarray(0, packed.length / 2), 'Chrome or PyTorch JSON, gzipped'],
  ];
  const others = strangers();
  const paths = [...wanted, ...others].map(([name, bytes]) => write(name, bytes));
  await page.locator('input[type=file][multiple]').setInputFiles(paths);
  await page
    .getByText('Not a trace')
    .nth(others.length - 1)
    .waitFor();

  expect(await page.locator('td.kind').allInnerTexts()).toEqual([
    ...wanted.map(([, , kind]) => kind),
    ...others.map(() => ''),
  ]);
  expect(await asked.jsonValue()).toEqual(wanted.map(([name]) => name));
  await page.getByRole('button', { name: `Upload ${wanted.length} files` }).waitFor();
});

test('a folder’s repeats are sent once, its namesakes stay apart, and a row can be taken out', async ({
  skip,
}) => {
  skip(!!firefoxPath, 'Playwright cannot choose a folder in Firefox');
  const { page, folder, write, stored } = await uploadsPage();
  for (const name of ['a', 'b', 'unwanted']) {
    write(`runs/${name}/trace.json`, readFileSync(writePytorchTrace('t.json', [name])));
  }
  for (const name of ['one.wg', 'two.wg']) copyFileSync(TOUR, join(folder, 'runs', name));
  write('runs/config.json', Buffer.from('{"token": "hunter2"}'));
  const chooser = page.waitForEvent('filechooser');
  await press(page, 'Choose a folder');
  await (await chooser).setFiles(join(folder, 'runs'));
  await page.getByText(/The same as runs\/(one|two).wg/).waitFor();
  await row(page, 'runs/unwanted/trace.json').getByRole('button', { name: 'Take out' }).click();
  await press(page, 'Upload 3 files');
  await expect.poll(() => page.getByText('completed', { exact: true }).count()).toBe(3);
  await page.getByText('Already there').waitFor();
  expect(await stored()).toHaveLength(3);

  await follow(page, 'Traces');
  await page.getByRole('link', { name: 'runs/a/trace.json' }).waitFor();
  await page.getByRole('link', { name: 'runs/b/trace.json' }).waitFor();
});

test('an upload can be cancelled, which leaves nothing on the server, and tried again', async () => {
  const { page, stored } = await uploadsPage();
  const files = ['a', 'b', 'c'].map((name) => writePytorchTrace(`${name}.json`, [name]));
  await page.route(/offset=0&checksum/, () => null);
  await dropFiles(page, files);
  await press(page, 'Upload 3 files');
  await expect.poll(stored).toHaveLength(2);
  for (const name of ['c.json', 'a.json', 'b.json']) {
    await row(page, name).getByRole('button', { name: 'Cancel' }).click();
    await row(page, name).getByText('cancelled').waitFor();
  }
  expect(await stored()).toEqual([]);

  await page.unrouteAll();
  await row(page, 'b.json').getByRole('button', { name: 'Try again' }).click();
  await press(page, 'Upload 1 file');
  await row(page, 'b.json').getByText('completed').waitFor();
  expect(await stored()).toMatchObject([{ name: 'b.json' }]);
});

test('copies of one recording, of any length, are one trace', async () => {
  const { page, write, stored, upload } = await uploadsPage();
  const start = (bytes: number) => write(`${bytes}.wg`, readFileSync(TOUR).subarray(0, bytes));
  const [id] = await upload(start(3000));
  await dropFiles(page, [TOUR]);
  await row(page, 'v1_tour.wg').getByText('Resumes at').waitFor();
  await press(page, 'Upload 1 file');
  await row(page, 'v1_tour.wg').getByText('completed').waitFor();
  await dropFiles(page, [start(2000)]);
  await row(page, '2000.wg').getByText('Already there').waitFor();
  expect(await stored()).toMatchObject([{ id, cut_short: false }]);
});

test('a pending upload keeps its project', async () => {
  const { page, url, admin, stored } = await uploadsPage();
  await admin('project', 'add', 'vision', '--owner', 'admin');
  await page.reload();
  await destination(page).selectOption('vision');
  await dropFiles(page, [TOUR]);
  await page.getByText('to send to vision').waitFor();
  await follow(page, 'Traces');
  await follow(page, 'Uploads');
  await page.getByText('to send to vision').waitFor();
  expect(await destination(page).inputValue()).toBe('vision');

  await page.goto(`${url}/#/uploads?project=default`);
  await row(page, 'v1_tour.wg').getByRole('cell', { name: 'vision' }).waitFor();
  await press(page, 'Upload 1 file');
  await row(page, 'v1_tour.wg').getByText('completed').waitFor();
  expect(await stored()).toMatchObject([{ project: 'vision' }]);
});

test('a pending upload outlives its user’s session, but is not shown to the next user', async () => {
  const team = await uploadsPage();
  const { page } = team;
  await enter((await open(await team.invite('member'))).page, 'guest', 'Make account');
  await dropFiles(page, [TOUR]);
  const comeBackAs = async (name: string) => {
    await page.getByRole('button', { name: 'Upload 1 file' }).waitFor();
    await page.context().clearCookies();
    await follow(page, 'Traces');
    await page.getByRole('heading', { name: 'Log in' }).waitFor();
    await enter(page, name, 'Log in');
    await follow(page, 'Uploads');
  };
  await comeBackAs('admin');
  await comeBackAs('guest');
  await page.getByText('Drop files or a folder here').waitFor();
  allowFailedRequests(team);
});
