import { expect, test } from 'vitest';
import { card, downloaded, eventually, firstCells } from './support/dashboard';
import { withChromium } from './support/fixtures';
import { fixture, view, warpglass } from './support/warpglass';

const open = withChromium();

test('SQL gives rows, and says why it refuses', async ({ skip }) => {
  const file = fixture('counters/captures/sampled.wg');
  await warpglass(['sql', file, 'SELECT 1']).catch((error: Error) => {
    skip(/DuckDB/.test(error.message), 'DuckDB is not installed');
  });
  const { page, problems } = await open(`${await view(file)}#/t/1/sql`);
  const run = async (query: string) => {
    await page.getByRole('textbox', { name: 'Query' }).fill(query);
    await page.keyboard.press('Control+Enter');
  };
  await run("SELECT count(*) AS n FROM kernels WHERE name = 'math'");
  await expect.poll(() => firstCells(card(page, 'Result'))).toEqual(['10']);
  expect(await downloaded(page, page.getByRole('button', { name: 'CSV' }))).toMatch(/^n\s+10\s*$/);
  await run('SELECT missing FROM kernels');
  await eventually(page.getByRole('alert')).toContain('missing');
  expect(problems.splice(0)).toEqual([expect.stringContaining('422')]);
});
