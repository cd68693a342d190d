/** Holds the figures on the screen against those that the terminal prints as JSON. */
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import type { Cell, Column } from '../../../src/api/types';
import { formatCell, heading } from '../../../src/table/model';
import { formatQuantity } from '../../../src/text/format';
import { settled } from './dashboard';
import { warpglass } from './warpglass';

export type Printed = Record<string, Cell>;
export type Filters = Record<string, string | number>;

/** The filters of a link as options of a command. */
export function optionsOf(filters: Filters): string[] {
  return Object.entries(filters).flatMap(([name, value]) =>
    name.endsWith('_ns') ? [`--${name.slice(0, -3)}`, `${value}ns`] : [`--${name}`, `${value}`],
  );
}

export async function printed<Answer = Printed[]>(args: string[], filters: Filters = {}) {
  const { stdout } = await warpglass([...args, ...optionsOf(filters), '--format', 'json']);
  return JSON.parse(stdout) as Answer;
}

/** Goes to a page of the first trace, or of the one that `path` names. */
export async function show(page: Page, path: string, query: Filters = {}) {
  const parameters = new URLSearchParams(Object.entries(query).map(([k, v]) => [k, `${v}`]));
  const hash = `#${path.startsWith('/') ? path : `/t/1/${path}`}?${parameters}`;
  await page.evaluate((hash) => {
    history.pushState(null, '', hash);
    dispatchEvent(new HashChangeEvent('hashchange'));
  }, hash);
  await settled(page);
}

/** The rows of the first table in `within`, by their headings. */
export function rowsOnScreen(within: Locator): Promise<Record<string, string>[]> {
  return within.evaluate((element) => {
    const table = element.querySelector('table');
    const texts = (row: Element) =>
      [...row.children].map((cell) => (cell.textContent ?? '').trim());
    const [head = [], ...rows] = [...(table?.rows ?? [])].map(texts);
    return rows.map((row) => Object.fromEntries(head.map((name, at) => [name, row[at] ?? ''])));
  });
}

/** The columns that some page gives a heading of its own. */
const OWN_HEADINGS: Record<string, string[]> = {
  'Of its span': ['busy_share', 'share'],
  'Of the kernel': ['share'],
  'Of its roof': ['roof_share'],
  'Of peak': ['peak_share'],
  'GPU time': ['self_gpu_ns'],
  Computed: ['compute_ns'],
  Waited: ['wait_ns'],
  'Made others wait': ['caused_wait_ns'],
  Transferred: ['transfer_ns'],
  Type: ['dtype'],
  Memory: ['memory_share'],
  Compute: ['compute_share'],
};

export interface Expected {
  rows: Printed[];
  /** For their units. */
  columns: Column[];
  /** The trace's start, from which the page counts times. */
  origin: number;
  /** How many rows the page shows at once. */
  most: number;
}

/** Checks every number and rank in a table, and returns how many those were. */
export async function expectFigures(within: Locator, expected: Expected, where: string) {
  const { rows, columns, origin, most } = expected;
  const columnOf = (title: string) => {
    const own = OWN_HEADINGS[title] ?? [];
    const column = columns.find(({ name }) => heading(name) === title || own.includes(name));
    if (!column) throw new Error(`${where}: the terminal has no column for "${title}".`);
    return column;
  };
  let figures = 0;
  const asPrinted = (shown: Record<string, string>, index: number) =>
    Object.fromEntries(
      Object.entries(shown).map(([title, text]) => {
        if (!title) return [title, text];
        const { name, unit } = columnOf(title);
        const cell = rows[index]?.[name] ?? null;
        if (typeof cell !== 'number' && name !== 'ranks') return [title, text];
        figures++;
        const own = rows[index]?.unit;
        if (own !== undefined && unit === 'real')
          return [title, formatQuantity(Number(cell), own as string | null)];
        return [title, formatCell(unit === 'time' ? Number(cell) - origin : cell, unit)];
      }),
    );
  const shown = await rowsOnScreen(within);
  expect(shown.length, where).toBe(Math.min(rows.length, most));
  expect(shown, where).toEqual(shown.map(asPrinted));
  if (rows.length > most)
    expect(await within.innerText(), where).toContain(`of ${rows.length.toLocaleString('en-US')}`);
  return figures;
}
