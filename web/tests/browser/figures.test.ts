/** Each page's figures are the terminal's, under the same seeded spans and filters. */
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { Report, Table, View } from '../../src/api/types';
import { formatCount, formatDuration, formatShare } from '../../src/text/format';
import { seeded } from '../unit/seeded';
import { card, fact } from './support/dashboard';
import {
  expectFigures,
  printed,
  rowsOnScreen,
  show,
  type Filters,
  type Printed,
} from './support/figures';
import { withChromium } from './support/fixtures';
import { writeModelTrace } from './support/model_trace';
import { writeRanksTrace } from './support/ranks_trace';
import { fixture, view } from './support/warpglass';

const open = withChromium();

type CardOfView = [title: string, view: string, rowsAtOnce: number, ...options: string[]];

/** By a page's path and own parameters. */
const PAGES = {
  kernels: [['By name', 'kernels', 200]],
  'kernels by=kernels-by-range': [['By range', 'kernels-by-range', 200]],
  'kernels by=latency': [['Launch latency', 'latency', 200]],
  'operators by=shapes': [['GPU time by operator', 'operators', 200]],
  'modules modules.open=all': [['GPU time by module', 'modules', 200]],
  api: [['Functions', 'api', 50]],
  memory: [
    ['Copies', 'copies', 50],
    ['Allocations', 'memory', 50],
  ],
  ranges: [
    ['Ranges', 'ranges', 15],
    ['Steps', 'steps', 15],
  ],
  devices: [
    ['GPUs', 'devices', 50],
    ['Idle time', 'idle', 10, '--sort', 'total_ns'],
    ['Streams', 'streams', 10],
    ['Queues', 'queues', 10],
    ['Overlap', 'overlap', 50],
    ['Processes', 'processes', 10],
  ],
  counters: [['What bounds the kernels', 'roofline', 12]],
  'flame as=functions': [['GPU time by function', 'stacks-by-function', 50]],
} satisfies Record<string, CardOfView[]>;

const kindOf = (name: string) =>
  name.endsWith('_ns') ? 'time' : name === 'rank' ? 'process' : name;
const only = (filters: Filters, kinds: string[]) =>
  Object.fromEntries(Object.entries(filters).filter(([name]) => kinds.includes(kindOf(name))));

type PrintedReport = Record<string, Printed[]> & Record<'overview' | 'verdict', Printed>;

/** A trace that is open in the browser, and the checks of its pages. */
class Opened {
  figures = 0;

  private constructor(
    readonly page: Page,
    private readonly url: string,
    readonly file: string,
    private readonly origin: number,
  ) {}

  static async of(file: string, ...others: string[]) {
    const url = await view(file, ...others);
    const { overview } = await printed<PrintedReport>(['report', file]);
    return new Opened((await open(`${url}#/t/1/sql`)).page, url, file, Number(overview.start_ns));
  }

  private async ask<Answer>(route: string) {
    return (await (await fetch(`${this.url}api/traces/1/${route}`)).json()) as Answer;
  }

  /** Spans that begin and end inside kernels, which they therefore cut. */
  async spans(seed: number, count: number) {
    const below = seeded(seed);
    const random = () => below(1e6) / 1e6;
    const launches = await printed(['report', this.file, '--view', 'kernels', '--limit', '1']).then(
      ([top]) => this.ask<Table>(`views/launches?name=${encodeURIComponent(`${top?.name}`)}`),
    );
    const inside = (share: number) => {
      const [, start, end] = launches.rows[Math.floor(share * launches.rows.length)] ?? [];
      return Math.round(Number(start) + (0.1 + 0.8 * random()) * (Number(end) - Number(start)));
    };
    return Array.from({ length: count }, () => ({
      from_ns: inside(0.45 * random()),
      to_ns: inside(0.55 + 0.45 * random()),
    }));
  }

  private async table(title: string, rows: Printed[], route: string, most: number, where: string) {
    const { columns } = await this.ask<Table>(route);
    const expected = { rows, columns, origin: this.origin, most };
    this.figures += await expectFigures(card(this.page, title), expected, `${title}, ${where}`);
  }

  async views(pages: (keyof typeof PAGES)[], filters: Filters) {
    const { views } = await this.ask<{ views: View[] }>('views');
    for (const name of pages) {
      const [path = '', own = ''] = name.split(' ');
      await show(this.page, path, { ...Object.fromEntries(new URLSearchParams(own)), ...filters });
      for (const [title, view, most, ...options] of PAGES[name] as CardOfView[]) {
        const taken = only(filters, views.find((one) => one.name === view)?.filters ?? []);
        const rows = await printed(['report', this.file, '--view', view, ...options], taken);
        const where = JSON.stringify(filters);
        await this.table(title, rows, `views/${view}?limit=0`, most, where);
        const ignores = Object.keys(taken).length < Object.keys(filters).length;
        const says = (await card(this.page, title).innerText()).includes('Not filtered by');
        expect(says, `${title}, ${where}`).toBe(ignores);
      }
    }
  }

  async summary(filters: Filters) {
    const where = JSON.stringify(filters);
    await show(this.page, 'summary', filters);
    const report = await printed<PrintedReport>(['report', this.file], filters);
    const { overview } = report;
    const stat = (label: string) => fact(this.page.locator('.stats'), label).innerText();
    const first = async (label: string) => (await stat(label)).split('\n')[0];
    expect(await first('Duration'), where).toBe(formatDuration(Number(overview.duration_ns)));
    expect(await first('GPU busy'), where).toBe(formatShare(Number(overview.busy_share)));
    expect(await first('Kernel launches'), where).toBe(formatCount(Number(overview.kernels)));
    expect(await first('Copies'), where).toBe(formatCount(Number(overview.copies)));
    expect(await first('API calls'), where).toBe(formatCount(Number(overview.api_calls)));
    if (overview.cost_ns !== null) {
      expect(await first('Cost of profiling')).toBe(formatDuration(Number(overview.cost_ns)));
      expect(await stat('Cost of profiling')).toContain(formatShare(Number(overview.cost_share)));
      expect(overview.cost_share).toBeLessThanOrEqual(1);
    }
    const tops = { Kernels: 'kernels', 'API calls': 'api', Ranges: 'ranges', Copies: 'copies' };
    for (const [title, key] of Object.entries({ ...tops, 'Hottest lines': 'inspections' })) {
      const rows = report[key] ?? [];
      if (rows.length > 0) await this.table(title, rows, `views/${key}?limit=0`, 8, where);
      else expect(await card(this.page, title).count(), `${title}, ${where}`).toBe(0);
    }

    const taken = only(filters, ['time', 'process', 'device']);
    const explained = await printed<PrintedReport>(['explain', this.file], taken);
    const verdict = await this.page.locator('.verdict').innerText();
    expect(verdict.replaceAll('\u00a0', ' ').replaceAll('µs', 'us')).toBe(
      String(explained.verdict.text).replaceAll('`', ''),
    );
    expect(await this.page.locator('.time-legend strong').allInnerTexts(), where).toEqual(
      explained.time?.flatMap(({ total_ns }) => (total_ns ? formatDuration(Number(total_ns)) : [])),
    );
    expect(await this.page.locator('.advice-saving strong').allInnerTexts(), where).toEqual(
      explained.advice?.map(({ step_saving_ns, saving_ns }) => {
        const saving = step_saving_ns ?? saving_ns;
        return saving === null ? '–' : formatDuration(Number(saving));
      }),
    );
    // Against the view, which the link "More" leads to.
    const idle = await printed(['report', this.file, '--view', 'idle', '--sort', 'total'], taken);
    await this.table('Idle time', idle, 'views/idle?limit=0', 8, where);
  }

  /** The panel of a selected span has the kernels' and the idle time's figures of the views. */
  async panel(span: { from_ns: number; to_ns: number }) {
    const panel = this.page.getByRole('region', { name: 'Selected span' });
    const shown = async (of: string) => {
      await show(this.page, 'timeline', { span: `${span.from_ns},${span.to_ns}`, of });
      return rowsOnScreen(panel);
    };
    const times = (row: Printed, ...names: string[]) =>
      names.map((name) => formatDuration(Number(row[name])));
    const kernels = await printed(['report', this.file, '--view', 'kernels'], span);
    const work = (await shown('stream')).filter(({ Name }) => !/^Mem(cpy|set)/.test(Name ?? ''));
    expect(work.map((row) => [row.Count, row.Total, row.Mean, row.Min, row.Max])).toEqual(
      kernels.map((row) => [
        formatCount(Number(row.calls)),
        ...times(row, 'total_ns', 'mean_ns', 'min_ns', 'max_ns'),
      ]),
    );
    const causes = new Map<unknown, number>();
    for (const { cause, total_ns } of await printed(['report', this.file, '--view', 'idle'], span))
      causes.set(cause, (causes.get(cause) ?? 0) + Number(total_ns));
    expect((await shown('idle')).map((row) => row.Total)).toEqual(
      [...causes.values()].sort((a, b) => b - a).map(formatDuration),
    );
  }

  /** With the second trace that is open. */
  async compare(before: string, filters: Filters, over: 'step' | 'run') {
    await show(this.page, 'compare', { before: 2, over, ...filters });
    const mode = over === 'run' ? ['--whole-run'] : [];
    const diff = await printed<PrintedReport>(['diff', before, this.file, ...mode], filters);
    const totals = [diff.step_totals ?? [], diff.elapsed, diff.step_totals ? [] : diff.totals];
    const stats = await this.page.locator('.compared dd .row').allInnerTexts();
    expect(stats.map((text) => text.split(/\s*\n\s*/).slice(0, 2))).toEqual(
      totals.flat().map((row) => [row?.before_ns, row?.after_ns].map(Number).map(formatDuration)),
    );
    const route = `diff?before=2&whole_run=${Number(!diff.step_totals)}`;
    for (const { key, title, shape } of (await this.ask<Report>(route)).sections) {
      const rows = diff[key] ?? [];
      if (!title || shape !== 'table' || key === 'step_totals' || rows.length === 0) continue;
      const columns = route.replace('diff', `sections/diff/${key}`);
      await this.table(title, rows, columns, 12, JSON.stringify(filters));
    }
  }
}

test('two ranks on two GPUs', async () => {
  const before = await writeRanksTrace('before.wg', 140);
  const trace = await Opened.of(await writeRanksTrace(), before);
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
    await trace.views(['api', 'memory', 'ranges', 'devices'], filters);
    await trace.compare(before, filters, index % 2 === 0 ? 'run' : 'step');
  }
  await trace.panel(first);
  await trace.panel(second);
  expect(trace.figures).toBeGreaterThan(1000);
});

test('a training run with stacks', async () => {
  const trace = await Opened.of(fixture('explain/captures/train.wg'));
  for (const span of await trace.spans(2, 1)) {
    await trace.summary({ ...span, device: 0 });
    await trace.views(['kernels', 'api', 'memory', 'devices', 'flame as=functions'], span);
    await trace.panel(span);
  }
  expect(trace.figures).toBeGreaterThan(400);
});

test('operators and modules', async () => {
  const trace = await Opened.of(writeModelTrace(12));
  for (const span of await trace.spans(3, 2))
    await trace.views(['operators by=shapes', 'modules modules.open=all'], span);
  expect(trace.figures).toBeGreaterThan(100);
});

test('counters', async () => {
  const trace = await Opened.of(fixture('counters/captures/sampled.wg'));
  for (const span of await trace.spans(4, 2)) await trace.views(['counters'], span);
  expect(trace.figures).toBeGreaterThan(20);
});

test('inspected kernels and diagnostics', async () => {
  const trace = await Opened.of(fixture('inspect/captures/faults.wg'));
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
