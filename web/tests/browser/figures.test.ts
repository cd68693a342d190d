/** Each page's figures are the terminal's, under the same seeded spans and filters. */
import { expect, test } from 'vitest';
import { formatDuration, formatShare } from '../../src/text/format';
import { card } from './support/dashboard';
import { printed, rowsOnScreen, show, type Filters } from './support/figures';
import { withChromium } from './support/fixtures';
import { writeModelTrace } from './support/model_trace';
import { Opened, type PrintedReport } from './support/opened';
import { writeRanksTrace } from './support/ranks_trace';
import { fixture } from './support/warpglass';

const open = withChromium();

test('two ranks on two GPUs', async () => {
  const before = await writeRanksTrace('before.wg', 140);
  const trace = await Opened.of(open, await writeRanksTrace(), before);
  const [first, second, third] = await trace.spans(1, 3);
  if (!first || !second || !third) throw new Error('There are too few spans.');
  const all: Filters[] = [
    {},
    first,
    { device: 1 },
    { ...second, rank: 2 },
    { ...third, range: 'a*b' },
  ];
  for (const [index, filters] of all.entries()) {
    await trace.summary(filters);
    await trace.views(['kernels', 'kernels by=kernels-by-range', 'kernels by=latency'], filters);
    await trace.views(['api', 'memory', 'ranges', 'ranges marks', 'devices'], filters);
    await trace.kernel(filters);
    await trace.compare(before, filters, index % 2 === 0 ? 'run' : 'step');
  }
  await trace.panel(first);
  await trace.panel(second);
  expect(trace.figures).toBeGreaterThan(1000);
});

test('a training run with stacks', async () => {
  const trace = await Opened.of(open, fixture('explain/captures/train.wg'));
  for (const span of await trace.spans(2, 1)) {
    await trace.summary({ ...span, device: 0 });
    await trace.views(['kernels', 'api', 'memory', 'devices', 'flame as=functions'], span);
    await trace.panel(span);
  }
  expect(trace.figures).toBeGreaterThan(400);
});

test('call paths and sampled series', async () => {
  const trace = await Opened.of(open, fixture('explain/captures/train.wg'));
  for (const filters of [{}, ...(await trace.spans(6, 1))]) {
    await trace.views(
      [
        'devices series',
        'flame as=functions&of=cpu',
        'flame as=tree&stacks-tree.open=all',
        'flame as=tree&of=cpu&cpu-tree.open=all',
      ],
      filters,
    );
    await trace.flames('gpu', 'gemm', filters);
    await trace.flames('cpu', 'train.py', filters);
  }
  expect(trace.figures).toBeGreaterThan(1000);
});

test('memory over time', async () => {
  const trace = await Opened.of(open, fixture('explain/captures/train.wg'));
  await trace.ledger({});
  for (const span of await trace.spansBeforePeak(7, 3)) await trace.ledger(span);
});

test('operators and modules', async () => {
  const trace = await Opened.of(open, writeModelTrace(12));
  for (const span of await trace.spans(3, 2))
    await trace.views(['operators by=shapes', 'modules modules.open=all'], span);
  expect(trace.figures).toBeGreaterThan(100);
});

test('counters', async () => {
  const trace = await Opened.of(open, fixture('counters/captures/sampled.wg'));
  for (const span of await trace.spans(4, 2)) {
    await trace.views(['counters'], span);
    await trace.metrics(span);
  }
  expect(trace.figures).toBeGreaterThan(20);
});

test('inspected kernels and diagnostics', async () => {
  const trace = await Opened.of(open, fixture('inspect/captures/faults.wg'));
  const { page, file } = trace;
  const [span] = await trace.spans(5, 1);
  const filters = { ...span, process: 0 };
  await trace.summary(filters);

  await show(page, 'source', { ...filters, kernel: 'gather' });
  const lines = await printed(['report', file, '--view', 'lines', '--kernel', 'gather']);
  const hottest = await page.getByRole('group', { name: 'Hottest lines' }).innerText();
  expect(hottest.match(/<?[\d.]+%/g)).toEqual(
    lines.flatMap(({ share }) => (share ? formatShare(Number(share)) : [])).slice(0, 6),
  );

  await show(page, 'diagnostics', filters);
  const report = await printed<PrintedReport>(['report', file], { process: 0 });
  expect(await page.locator('.diagnostic .row > code').allInnerTexts()).toEqual(
    report.diagnostics?.map(({ code }) => code),
  );
  expect((await rowsOnScreen(card(page, 'What profiling cost'))).map((row) => row.Total)).toEqual(
    report.costs?.map(({ total_ns }) => formatDuration(Number(total_ns))),
  );
});
