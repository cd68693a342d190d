/** An exported page against the served one: the same text, the same charts, the same pixels. */
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { card, eventually, settled, tabs } from './support/dashboard';
import { show } from './support/figures';
import { withChromium } from './support/fixtures';
import { writeMemoryTrace } from './support/memory_trace';
import { RowsTrace } from './support/rows_trace';
import { exportPage, fixture, sourceDir, view } from './support/warpglass';

const open = withChromium();
const capture = (name: string) => join(sourceDir, 'web/tests/browser/captures', name);

/** Overlapping kernels, too many to draw; names too long for a viewport; a memory peak of 1 ns. */
function writeCrowdedTrace(): string {
  const trace = new RowsTrace(6_000_000, [3]);
  const long = (middle: string) => `void k<${'a, '.repeat(120)}${middle}${', b'.repeat(60)}>(int)`;
  for (let at = 0; at < 6000; at++) {
    const name = at % 40 === 0 ? long('first') : at % 40 === 1 ? long('second') : `k${at % 3}`;
    const ns = at % 500 === 0 ? 40_000 : 100 + ((at * 7919) % 1300);
    trace.kernel(name, at * 1000, Math.min(6_000_000, at * 1000 + ns));
    if (at % 3 > 0) continue;
    const block = { process: 0, device: 0, memory: 'device', address: 4096 * at };
    const bytes = at === 3000 ? 2 ** 30 : 2 ** 20 * (1 + (at % 97));
    trace.add('allocations', { ...block, bytes, operation: 'allocate', time_ns: at * 1000 });
    trace.add('allocations', {
      ...block,
      bytes,
      operation: 'free',
      time_ns: at * 1000 + (at === 3000 ? 1 : 2000),
    });
  }
  return trace.write();
}

/** For each trace, the pages that it fills. */
const visits: [name: string, file: () => string, pages: string[]][] = [
  [
    'a training run',
    () => fixture('explain/captures/train.wg'),
    [
      ...['summary', 'timeline?from=0', 'kernels', 'kernels?by=latency', 'api', 'memory'],
      ...['devices'],
    ],
  ],
  [
    'a model',
    () => fixture('explain/captures/attention_weights-slow.wg'),
    ['ranges', 'operators', 'modules', 'flame', 'flame?as=functions', 'flame?as=tree'],
  ],
  [
    'sampled counters',
    () => fixture('counters/captures/sampled.wg'),
    ['counters', 'timeline', 'devices', 'diagnostics'],
  ],
  [
    'a distributed job',
    () => fixture('ranks/captures/groups.wg'),
    ['ranks', 'ranks?measure=wait_ns'],
  ],
  [
    'a job that ran out of memory',
    () => writeMemoryTrace({ gpus: 3, fails: 1 }),
    ['summary', 'memory', 'memory?gpu=2'],
  ],
  ['a roofline', () => capture('roofline.wg'), ['counters']],
  ['inspected kernels', () => capture('inspected.wg'), ['source']],
  [
    'a crowded trace',
    writeCrowdedTrace,
    [
      ...['memory', 'kernels', 'timeline?from=0', 'timeline?from=0&fold=stream.0.0.7'],
      'timeline?from=990000&to=1100000&fold=stream.0.0.7&q=k1',
      'timeline?from=0&span=1020000,3000300',
    ],
  ],
];

/** What a page shows, but for filters and the links that set them, which an exported file lacks. */
async function contentOf(page: Page, where: string) {
  const [path = '', query] = where.split('?');
  await show(page, path, Object.fromEntries(new URLSearchParams(query)));
  return page.getByRole('main').evaluate((main) => {
    const all = <Kind extends Element>(selector: string) => [
      ...main.querySelectorAll<Kind>(selector),
    ];
    const hidden = all<HTMLElement>('.trace-bar, select[aria-label^="Filter by"], .moment-help');
    hidden.push(
      ...all<HTMLAnchorElement>('a').filter(
        ({ hash }) => !hash.includes('/timeline') && /[?&](range|from_ns)=/.test(hash),
      ),
    );
    for (const element of hidden) element.style.display = 'none';
    const text = (main as HTMLElement).innerText;
    for (const element of hidden) element.style.display = '';
    const pixels = (canvas: HTMLCanvasElement) => {
      const image = canvas.getContext('2d')?.getImageData(0, 0, canvas.width, canvas.height);
      const words = new Uint32Array(image?.data.buffer ?? new ArrayBuffer(0));
      const colors = new Set(words).size;
      const hash = words.reduce((sum, word) => (Math.imul(sum, 31) + word) | 0, 0);
      return { label: canvas.ariaLabel, colors, hash };
    };
    return {
      text: text.split('\n').filter((line) => line.trim()),
      charts: all('svg:not(.icon)').map((chart) => new XMLSerializer().serializeToString(chart)),
      canvases: all<HTMLCanvasElement>('canvas').map(pixels),
      bars: all('.flames [style], td [style*=width]').map((box) => box.getAttribute('style')),
      empty: all('.state').map((state) => state.textContent),
    };
  });
}

test.each(visits)('each exported page of %s equals the served one', async (_, write, pages) => {
  const file = write();
  const served = (await open(await view(file))).page;
  const exported = (await open(await exportPage(file))).page;
  await Promise.all([settled(served), settled(exported)]);
  for (const where of pages) {
    const expected = await contentOf(served, where);
    // Sampled counters fill their page, but for the roofline.
    const empty = expected.empty.filter((text) => !text?.startsWith('Operations were not counted'));
    expect(empty, where).toEqual([]);
    if (/^(memory|kernels)$/.test(where)) expect(expected.charts, where).not.toEqual([]);
    if (where.startsWith('timeline')) expect(expected.canvases.at(-1)?.colors).toBeGreaterThan(20);
    expect.soft(await contentOf(exported, where), where).toEqual(expected);
  }
});

test('those traces fill every page that an exported file has', async () => {
  const { page } = await open(await exportPage(capture('one_metric.wg')));
  await settled(page);
  const keyOf = (link: string | null) => /(\w+)(\?.*)?$/.exec(link ?? '')?.[1];
  const links = await Promise.all((await tabs(page).all()).map((tab) => tab.getAttribute('href')));
  expect(new Set(visits.flatMap(([, , pages]) => pages.map(keyOf)))).toEqual(
    new Set(links.map(keyOf)),
  );
});

test('with too many launches to hold, each kernel keeps its first, and the page says so', async () => {
  const trace = new RowsTrace(61_000_000);
  for (let at = 0; at < 60_156; at++)
    trace.kernel(at < 60_000 ? 'frequent' : 'late', at * 1000, at * 1000 + 500);
  const { page } = await open(`${await exportPage(trace.write())}#/t/1/kernels?kernel=late`);
  await eventually(card(page, 'Launches')).toContain('1–100 of 156 rows');
  expect(await card(page, 'Launches').innerText()).not.toContain('This file holds only');
  await card(page, 'By name').getByRole('cell', { name: 'frequent' }).click();
  await eventually(card(page, 'Launches')).toContain(
    'This file holds only the first 10,000 of this kernel’s 60,000 launches',
  );
});
