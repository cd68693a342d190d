import { expect, test } from 'vitest';
import type { Cell, Table } from '../../src/api/types';
import { byUrgency, ceilingOf, ledgersOf, pointedAt } from '../../src/pages/memory/ledger';

const NAMES = 'device time_ns buffer_bytes unexplained_bytes capacity_bytes failed'.split(' ');

function tableOf(rows: Cell[][], total: number | null = rows.length): Table {
  const columns = NAMES.map((name) => ({ name, unit: 'plain', priority: 'normal' }) as const);
  return { columns, rows, offset: 0, total, notes: [] };
}

test('the pointer finds a brief peak or a failure beside it', () => {
  const [ledger] = ledgersOf(
    tableOf([
      [0, 0, 10],
      [0, 100, 90],
      [0, 101, 10],
      [0, 200, 80],
      [0, 202, 20, 0, null, true],
      [0, 203, 5],
    ]),
  );
  const found = [-50, 50, 98, 103, 150, 200, 999].map((time) =>
    pointedAt(ledger?.moments ?? [], time, 3),
  );
  expect(found).toEqual([0, 0, 1, 1, 2, 4, 5]);
});

test('the scale has room for the stack, and for the capacity unless that dwarfs it', () => {
  const ceiling = (row: Cell[]) => ceilingOf(ledgersOf(tableOf([row])));
  expect(ceiling([0, 0, 60, 0, 100])).toBe(100);
  expect(ceiling([0, 0, 10, 0, 100])).toBe(10);
  expect(ceiling([0, 0, 120, -30, 100])).toBe(120);
  expect(ceiling([0, 0, 0, 0, null])).toBe(1);
});

test('a GPU that ran out comes before a fuller one, and one that was cut is left out', () => {
  const rows = [
    [0, 0, 10],
    [1, 0, 5, 0, null, true],
    [2, 0, 30],
  ];
  const order = (table: Table) => byUrgency(ledgersOf(table)).map(({ device }) => device);
  expect(order(tableOf(rows))).toEqual([1, 2, 0]);
  expect(order(tableOf(rows, 9))).toEqual([1, 0]);
});
