/** Checks of a trace's pages against what the terminal prints for it. */
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import type { Report, Table, View } from '../../../src/api/types';
import {
  counted,
  formatBytes,
  formatCount,
  formatDuration,
  formatShare,
} from '../../../src/text/format';
import { seeded } from '../../unit/seeded';
import { card, fact } from './dashboard';
import { expectFigures, printed, rowsOnScreen, show, type Filters, type Printed } from './figures';
import type { withChromium } from './fixtures';
import { view } from './warpglass';

type CardOfView = [title: string, view: string, rowsAtOnce: number, ...options: string[]];

/** By a page's path and own parameters. One with no value only names cards that few traces have. */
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
  ranks: [
    ['Ranks', 'ranks', 16, '--sort', 'caused_wait_ns'],
    ['Collectives', 'collectives', 16],
  ],
  counters: [['What bounds the kernels', 'roofline', 12]],
  'ranges marks': [['Marks', 'marks', 15]],
  'devices series': [['Sampled series', 'samples', 200]],
  'flame as=functions': [['GPU time by function', 'stacks-by-function', 50]],
  'flame as=functions&of=cpu': [['Host time by function', 'cpu-by-function', 50]],
  'flame as=tree&stacks-tree.open=all': [['GPU time by caller', 'stacks-tree', 200]],
  'flame as=tree&of=cpu&cpu-tree.open=all': [['Host time by caller', 'cpu-tree', 200]],
} satisfies Record<string, CardOfView[]>;

const kindOf = (name: string) =>
  name.endsWith('_ns') ? 'time' : name === 'rank' ? 'process' : name;
const only = (filters: Filters, kinds: string[]) =>
  Object.fromEntries(Object.entries(filters).filter(([name]) => kinds.includes(kindOf(name))));

export type PrintedReport = Record<string, Printed[]> & Record<'overview' | 'verdict', Printed>;

/** A trace that is open in the browser, and the checks of its pages. */
export class Opened {
  figures = 0;

  private constructor(
    readonly page: Page,
    private readonly url: string,
    readonly file: string,
    private readonly origin: number,
  ) {}

  static async of(open: ReturnType<typeof withChromium>, file: string, ...others: string[]) {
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

  /** Spans that end while the GPU's memory still grows, so that their peaks are their own. */
  async spansBeforePeak(seed: number, count: number) {
    const below = seeded(seed);
    const [pool] = await printed(['report', this.file, '--view', 'memory']);
    const peakMs = Math.floor((Number(pool?.peak_time_ns) - this.origin) / 1e6);
    return Array.from({ length: count }, () => ({
      from_ns: 1e6 * below(peakMs - 500),
      to_ns: 1e6 * (peakMs - 1 - below(400)),
    }));
  }

  private async table(title: string, rows: Printed[], route: string, most: number, where: string) {
    const { columns } = await this.ask<Table>(route);
    const expected = { rows, columns, origin: this.origin, most };
    this.figures += await expectFigures(card(this.page, title), expected, `${title}, ${where}`);
  }

  /** Those of `filters` that a view takes. */
  private async taken(view: string, filters: Filters) {
    const { views } = await this.ask<{ views: View[] }>('views');
    return only(filters, views.find((one) => one.name === view)?.filters ?? []);
  }

  async views(pages: (keyof typeof PAGES)[], filters: Filters) {
    for (const name of pages) {
      const [path = '', own = ''] = name.split(' ');
      await show(this.page, path, { ...Object.fromEntries(new URLSearchParams(own)), ...filters });
      for (const [title, view, most, ...options] of PAGES[name] as CardOfView[]) {
        const taken = await this.taken(view, filters);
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
      explained.advice?.map(({ step_saving_ns, saving_ns, step_bytes, saving_bytes }) => {
        if (saving_bytes !== null) return formatBytes(Number(step_bytes ?? saving_bytes));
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

  /** The outermost box of the flame graph, and a search for `name`, add up the view's rows. */
  async flames(of: 'gpu' | 'cpu', name: string, filters: Filters) {
    const view = of === 'gpu' ? 'stacks' : 'cpu';
    const rows = await printed(
      ['report', this.file, '--view', view],
      await this.taken(view, filters),
    );
    const timeOf = (some: Printed[]) => some.reduce((ns, row) => ns + Number(row.total_ns), 0);
    const all = timeOf(rows);
    const found = timeOf(rows.filter((row) => `${row.stack};${row.name}`.includes(name)));
    expect(found).toBeGreaterThan(0);
    expect(found).toBeLessThan(all);
    await show(this.page, 'flame', { of, frames: 'all', q: name, ...filters });
    expect(await this.page.locator('.flame-card').innerText()).toContain(
      `${formatDuration(found)} match, ${formatShare(found / all)}`,
    );
    // The pointer may rest there from the graph before, and Firefox reports no move of no length.
    await this.page.mouse.move(0, 0);
    await this.page.locator('.flames button').first().hover();
    expect(await this.page.getByRole('tooltip').innerText()).toContain(formatDuration(all));
  }

  /** The chart states the most of the view `ledger`, and the table has the lines of `tensors`. */
  async ledger(filters: Filters) {
    const where = JSON.stringify(filters);
    const moments = await printed(['report', this.file, '--view', 'ledger'], filters);
    expect(moments).not.toEqual([]);
    await show(this.page, 'memory', filters);
    const most = Math.max(...moments.map(({ total_bytes }) => Number(total_bytes)));
    expect(await card(this.page, 'GPU 0').innerText(), where).toContain(
      `At most ${formatBytes(most)} in use`,
    );
    const lines = await printed(['report', this.file, '--view', 'tensors'], filters);
    await this.table('By line', lines, 'views/tensors?limit=0', 12, where);
  }

  /** The chart and the launches of the kernel that took longest. */
  async kernel(filters: Filters) {
    const [top] = await printed(['report', this.file, '--view', 'kernels'], filters);
    const name = String(top?.name);
    await show(this.page, 'kernels', { kernel: name, ...filters });
    const durations = card(this.page, 'Durations');
    expect(await durations.innerText()).toContain(formatDuration(Number(top?.median_ns)));
    expect(await durations.getByRole('group').getAttribute('aria-label')).toBe(
      `Durations of ${counted(Number(top?.calls), 'launch', 'launches')}`,
    );
    const all = await printed(['report', this.file, '--view', 'launches'], filters);
    const launches = all.filter((row) => row.name === name);
    await this.table('Launches', launches, 'views/launches?limit=0', 100, JSON.stringify(filters));
  }

  /** The counters of the kernel that the page chooses at first. */
  async metrics(filters: Filters) {
    const report = async (view: string) =>
      printed(['report', this.file, '--view', view], await this.taken(view, filters));
    const [first] = await report('roofline');
    const rows = (await report('counters')).filter(({ kernel }) => kernel === first?.kernel);
    expect(rows).not.toEqual([]);
    await show(this.page, 'counters', filters);
    await this.table('Metrics', rows, 'views/counters?limit=0', 200, JSON.stringify(filters));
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
