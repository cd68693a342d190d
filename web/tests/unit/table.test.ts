import { expect, test } from 'vitest';
import type { Cell, Priority, Table } from '../../src/api/types';
import { href, matchPath, parseRoute } from '../../src/app/route';
import { heading, sorted, tellingColumns, toCsv } from '../../src/table/model';

function table(columns: Record<string, Priority>, rows: Cell[][]): Table {
  return {
    columns: Object.entries(columns).map(([name, priority]) => ({ name, priority, unit: 'plain' })),
    rows,
    offset: 0,
    total: rows.length,
    notes: [],
  };
}

test('CSV is quoted, and holds no formula', () => {
  const csv = toCsv(
    table({ name: 'normal', n: 'normal' }, [
      ['=1+1', -2],
      ['a"b\nc\x1b', null],
    ]),
  );
  expect(csv).toBe('name,n\r\n\'=1+1,-2\r\n"a""b\nc\\x1b",\r\n');
});

test('empty cells sort last in both directions', () => {
  const numbers = table({ n: 'normal' }, [[2], [null], [10]]);
  expect(sorted(numbers, { column: 'n', falling: true }).rows.flat()).toEqual([10, 2, null]);
  expect(sorted(numbers, { column: 'n', falling: false }).rows.flat()).toEqual([2, 10, null]);
});

test('columns that say nothing are left out', () => {
  const columns = {
    a: 'data_only',
    b: 'detail',
    c: 'unless_zero',
    d: 'unless_zero',
    e: 'normal',
  } as const;
  const shown = tellingColumns(table(columns, [[1, null, 0, 3, null]]));
  expect(shown.map((column) => column.name)).toEqual(['d', 'e']);
});

test('headings read as words', () => {
  expect(['gpu_ns', 'dram_bytes_per_second'].map(heading)).toEqual(['GPU', 'DRAM bandwidth']);
});

test('any name survives a link', () => {
  const name = 'f<a, b>(x&y=1#?%2C+ \n"';
  const { path, query } = parseRoute(href('/t/1/kernels', { name, off: false }));
  expect([...query]).toEqual([['name', name]]);
  expect(matchPath('/t/:id/:page', path)).toEqual({ id: '1', page: 'kernels' });
  expect(matchPath('/t/:id', '/t/%zz')).toBeNull();
});
