/** A trace whose file changes while it is open. */
import {
  copyFileSync,
  readFileSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import {
  boxOf,
  canvas,
  card,
  eventually,
  matches,
  openTab,
  param,
  settled,
} from './support/dashboard';
import { withChromium } from './support/fixtures';
import { writePytorchTrace } from './support/pytorch_trace';
import { fixture, temporaryFolder, view, warpglass } from './support/warpglass';

const open = withChromium();
const notice = (page: Page) => page.getByRole('note').filter({ hasText: 'was overwritten' });

test.each(['json', 'wg'])(
  'when a .%s file is overwritten, all pages change and say so',
  async (type) => {
    const write = async (kernel: string) => {
      const json = writePytorchTrace('run.json', [kernel]);
      if (type === 'wg') await warpglass(['import', json, '-o', `${json}.wg`]);
      return type === 'wg' ? `${json}.wg` : json;
    };
    const file = await write('old_kernel');
    const { page } = await open(await view(file));
    await eventually(card(page, 'Kernels')).toContain('old_kernel');
    expect(await notice(page).count()).toBe(0);

    copyFileSync(await write('new_kernel'), file);
    await eventually(card(page, 'Kernels')).toContain('new_kernel');
    await notice(page).waitFor();
    await openTab(page, 'Timeline');
    await page.getByRole('searchbox').fill('new_kernel');
    await eventually(matches(page)).toMatch(/^\d+ found/);

    renameSync(await write('third_kernel'), file);
    await eventually(matches(page)).toBe('No match');
    await openTab(page, 'Kernels');
    await eventually(card(page, 'By name')).toContain('third_kernel');
  },
);

test('a trace that grows has no mark of loss and no notice, until it stops without an end', async () => {
  const whole = readFileSync(fixture('explain/captures/train.wg'));
  const file = join(temporaryFolder(), 'live.wg');
  const HOUR_S = 3600;
  // The server takes a file that was written lately for one that is being recorded.
  const age = (seconds: number) => utimesSync(file, new Date(), Date.now() / 1000 - seconds);
  writeFileSync(file, whole.subarray(0, -60));
  age(-HOUR_S);
  const { page } = await open(`${await view(file)}#/t/1/timeline?from=0`);
  await settled(page);
  await page.getByText('Live', { exact: true }).waitFor();
  const area = await boxOf(canvas(page));
  const hoverOverTheEnd = async () => {
    await page.mouse.move(area.x + area.width - 3, area.y + 20);
    await page.mouse.move(area.x + area.width - 4, area.y + 20);
    await settled(page);
    return (await page.getByRole('tooltip').allInnerTexts()).join();
  };
  expect(await hoverOverTheEnd()).toBe('');

  writeFileSync(file, whole.subarray(-60, -50), { flag: 'a' });
  age(HOUR_S);
  await page.getByText('Cut short', { exact: true }).waitFor();
  await expect.poll(hoverOverTheEnd).toContain('The trace was cut short');
  expect(await notice(page).count()).toBe(0);
});

test('the key 0 follows a trace that grows while the view flies out', async () => {
  const whole = readFileSync(fixture('explain/captures/train.wg'));
  const file = join(temporaryFolder(), 'live.wg');
  const grow = (share: number) => {
    const had = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    writeFileSync(file, whole.subarray(had, share * whole.length), { flag: 'a' });
  };
  grow(0.4);
  const url = `${await view(file)}#/t/1/timeline?from=1000&to=2000`;
  const { page } = await open(url, { reducedMotion: 'no-preference' });
  await settled(page);
  const length = page.locator('.overview-label');
  const before = await length.innerText();

  // With its clock stopped, the flight lasts until the page knows of the growth.
  await page.evaluate(() => {
    const now = performance.now();
    performance.now = () => now;
  });
  await page.keyboard.press('0');
  grow(0.99);
  await eventually(length).not.toBe(before);
  await page.evaluate(() => Reflect.deleteProperty(performance, 'now'));
  await expect.poll(() => [param(page, 'from'), param(page, 'to')]).toEqual(['0', null]);
});
