import { expect, test } from 'vitest';
import { card, downloaded, eventually, firstCells, openTab } from './support/dashboard';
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

test('SQL downloads all rows, refuses a change plainly, and keeps what was typed', async ({
  skip,
}) => {
  const file = fixture('counters/captures/sampled.wg');
  await warpglass(['sql', file, 'SELECT 1']).catch((error: Error) => {
    skip(/DuckDB/.test(error.message), 'DuckDB is not installed');
  });
  const { page, problems } = await open(`${await view(file)}#/t/1/sql?q=FROM+range(150000)`);
  await eventually(card(page, 'Result')).toContain('Only the first 1,000 of 150,000 rows');
  const csv = await downloaded(page, page.getByRole('button', { name: 'CSV' }));
  expect(csv.trim().split('\n')).toHaveLength(150_001);

  const editor = page.getByRole('textbox', { name: 'Query' });
  await editor.fill('DELETE FROM kernels');
  await openTab(page, 'Kernels');
  await openTab(page, 'SQL');
  await page.reload();
  await expect.poll(() => editor.inputValue()).toBe('DELETE FROM kernels');
  await page.getByRole('button', { name: 'Run' }).click();
  await eventually(page.getByRole('alert')).toBe(
    'only one SELECT may run here: a trace cannot be changed.',
  );
  expect(problems.splice(0)).toEqual([expect.stringContaining('422')]);
});
