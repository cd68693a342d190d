import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { StoredTrace } from '../../src/team/types';
import { settled } from './support/dashboard';
import { withChromium } from './support/fixtures';
import { writePytorchTrace } from './support/pytorch_trace';
import { allowFailedRequests, confirm, follow, newTeam, press, row } from './support/team';
import { fixture } from './support/warpglass';

const open = withChromium();
const trace = (name: string) => writePytorchTrace(`${name}.json`, ['add', name]);
const names = (page: Page) => expect.poll(() => page.locator('td.name a').allInnerTexts());

test('a trace that was cut short is marked, and left out of History', async () => {
  const { page, folder, upload } = await newTeam(open);
  const whole = writePytorchTrace('whole.json', ['add']);
  const bytes = readFileSync(whole);
  writeFileSync(join(folder, 'half.json'), bytes.subarray(0, bytes.length / 2));
  await upload(join(folder, 'half.json'), whole);
  await row(page, 'half.json').getByText('cut short').waitFor();
  await row(page, 'whole.json').getByRole('cell', { name: '20', exact: true }).waitFor();
  expect(await row(page, 'whole.json').innerText()).not.toContain('cut short');

  await follow(page, 'History');
  await names(page).toEqual(['whole.json']);
  await page.getByText('This leaves out 1 trace that is incomplete').waitFor();

  await follow(page, 'Traces');
  await follow(page, 'half.json');
  await page.getByRole('status').getByText('Cut short', { exact: true }).waitFor();
});

test('the list has the latest first, and a search ignores case and spaces around it', async () => {
  const { page, upload } = await newTeam(open);
  await upload(trace('a'), '--name', 'm/Équipe', '--tag', 'Nightly');
  await upload(trace('b'), '--name', 'z/other');
  await upload(trace('c'), '--name', 'a/other');
  const all = ['a/other', 'z/other', 'm/Équipe'];
  for (const [label, text] of [
    ['Trace name', ' équipe '],
    ['Tag', 'nightly '],
  ] as const) {
    await names(page).toEqual(all);
    await page.getByRole('search').getByLabel(label, { exact: true }).fill(text);
    await names(page).toEqual(['m/Équipe']);
    await page.getByRole('search').getByLabel(label, { exact: true }).fill('');
  }
});

test('a name is shown whole, and may not be only spaces', async () => {
  const team = await newTeam(open);
  const { page, upload, url } = team;
  const [before] = await upload(trace('a'), '--name', 'main/bs=32');
  const [after] = await upload(trace('b'), '--name', 'fix/bs=32');
  await row(page, 'fix/bs=32').getByRole('button', { name: 'Rename or tag' }).click();
  await page.getByRole('dialog').getByLabel('Name').fill('   ');
  await press(page, 'Save');
  await page.getByRole('alert').getByText('name may not be').waitFor();
  await press(page, 'Close');

  await follow(page, 'fix/bs=32');
  await expect.poll(() => page.locator('.crumb').innerText()).toBe('fix/bs=32');
  await page.goto(`${url}/#/t/${after}/compare?before=${before}`);
  await page.locator('strong').getByText('fix/bs=32', { exact: true }).waitFor();
  allowFailedRequests(team);
});

test('saving tags keeps a colleague’s name and tags', async () => {
  const { page, upload, ask } = await newTeam(open);
  const [id] = await upload(trace('a'), '--tag', 'old', '--tag', 'x,y');
  await row(page, 'a.json').getByRole('button', { name: 'Rename or tag' }).click();
  await ask('PATCH', `traces/${id}`, { name: 'baseline', add_tags: ['theirs'] });
  await page.getByRole('dialog').getByLabel('Tags').fill('x,y, mine');
  await confirm(page, 'Save');
  expect(await ask<StoredTrace>('GET', `traces/${id}`)).toMatchObject({
    name: 'baseline',
    tags: ['mine', 'theirs', 'x,y'],
  });
});

test('a trace that a colleague deleted says so, and holds up no other deletion', async () => {
  const team = await newTeam(open);
  const { page, upload, ask } = team;
  const [first, second] = await upload(trace('a'), trace('b'), trace('c'));
  await follow(page, 'a.json');
  await settled(page);
  await ask('DELETE', `traces/${first}`);
  await page.getByRole('link', { name: 'Kernels', exact: true }).first().click();
  await page.getByText('This trace was deleted').waitFor();
  expect(await page.locator('body').innerText()).not.toContain('does not answer');

  await follow(page, 'Traces');
  for (const name of ['b.json', 'c.json']) await page.getByLabel(`Select ${name}`).check();
  await press(page, 'Delete 2');
  await ask('DELETE', `traces/${second}`);
  await confirm(page, 'Delete');
  await page.getByText('No traces yet').waitFor();
  allowFailedRequests(team);
});

test('History reaches every kernel, finds a name as it is shown, and keeps the chosen one’s', async () => {
  const { page, upload } = await newTeam(open);
  const signature = 'void at::native::fill<at::native::CUDAFunctor_add<c10::BFloat16> >(int)';
  const kernels = [...Array.from({ length: 113 }, (_, n) => `kernel_${n}`), signature];
  await upload(writePytorchTrace('many.json', kernels));
  await follow(page, 'History');
  const listed = page.locator('.kernel-items button');
  await page.getByText('1–100 of 114').waitFor();
  await press(page, 'Next rows');
  await expect.poll(() => listed.count()).toBe(14);

  await page.getByLabel('Kernel name').fill(' CUDAFunctor_add<BFloat16>> ');
  await expect.poll(() => listed.count()).toBe(1);
  await listed.click();
  await page.getByLabel('Kernel name').fill('kernel_7');
  await expect.poll(() => listed.count()).toBe(11);
  await page.reload();
  await page.getByRole('heading', { name: 'fill<CUDAFunctor_add<BFloat16>>' }).waitFor();
});

test('at 1024 pixels no name, tag or button of the list is cut off', async () => {
  const { page, upload, admin } = await newTeam(open);
  await admin('project', 'add', 'computer-vision', '--owner', 'admin');
  const tags = ['nightly', 'branch=feature/fused-attention', 'a100-cluster'].flatMap((tag) => [
    '--tag',
    tag,
  ]);
  await upload(
    fixture('explain/captures/train.wg'),
    '--name',
    'llama-70b-pretraining-2030-01-31-rank0',
    ...tags,
  );
  await upload(fixture('import/fixtures/pytorch.json'));
  await page.setViewportSize({ width: 1024, height: 768 });
  await page.reload();
  await page.getByRole('button', { name: 'Delete' }).nth(1).waitFor();
  const cutOff = await page.locator('.team-list tbody :is(a, button)').evaluateAll((all) =>
    all.flatMap((element) => {
      const { right, top, bottom } = element.getBoundingClientRect();
      const atItsEnd = document.elementFromPoint(right - 3, (top + bottom) / 2);
      const whole = element.contains(atItsEnd) && element.scrollWidth <= element.clientWidth;
      return whole ? [] : (element.ariaLabel ?? element.textContent);
    }),
  );
  expect(cutOff).toEqual([]);
});
