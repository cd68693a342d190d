/** The dashboard as the Python package puts it into a notebook: in a sandboxed frame with no URL. */
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from './support/dashboard';
import { withChromium } from './support/fixtures';
import { buildDir, fixture, sourceDir } from './support/warpglass';

const open = withChromium();

/** The URL of a page that holds the trace's output, as a notebook's server would give it. */
async function notebookOf(file: string): Promise<string> {
  const script = 'import sys, warpglass as w; print(w.open(sys.argv[1]).dashboard()._repr_html_())';
  const output = execFileSync('python3', ['-B', '-c', script, file], {
    env: {
      ...process.env,
      PYTHONPATH: join(sourceDir, 'python'),
      WARPGLASS_EXECUTABLE: join(buildDir, 'bin/warpglass'),
    },
    encoding: 'utf8',
  });
  const server = createServer((_, response) => {
    response.setHeader('Content-Type', 'text/html');
    response.end(`<!doctype html><h1>Notebook</h1>${output}`);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/lab/tree/run.ipynb`;
}

test('it can be clicked through, and cannot reach the notebook', async () => {
  const url = await notebookOf(fixture('explain/captures/needless_sync-slow.wg'));
  const { page } = await open(url);
  const frame = page.frameLocator('iframe');
  const tabs = frame.getByRole('navigation', { name: 'Pages of this trace' });
  await eventually(frame.getByRole('main')).toContain('cudaDeviceSynchronize');

  await tabs.getByRole('link', { name: 'Kernels' }).click();
  await frame.getByRole('cell', { name: 'relax' }).first().click();
  await eventually(frame.getByRole('region', { name: 'Launches' })).toContain('of 1,000 rows');

  await tabs.getByRole('link', { name: 'Timeline' }).click();
  await frame.getByRole('searchbox').fill('relax');
  await frame.getByRole('searchbox').press('Enter');
  await eventually(frame.getByRole('region', { name: 'Selected event' })).toContain('relax');

  expect(page.url()).toBe(url);
  expect(await frame.getByRole('main').evaluate(() => window.origin)).toBe('null');
});
