import type { Cell, Column, Report, Table, Unit } from '../api/types';
import * as format from '../text/format';
import { inert } from '../text/names';
import { textMatcher } from '../text/search';

/** One row, by the names of its columns. */
export class Row {
  constructor(
    private readonly columns: Column[],
    readonly cells: Cell[],
  ) {}

  cell(name: string): Cell {
    return this.cells[this.columns.findIndex((column) => column.name === name)] ?? null;
  }

  number(name: string): number | null {
    const cell = this.cell(name);
    return typeof cell === 'number' ? cell : null;
  }

  text(name: string): string {
    return String(this.cell(name) ?? '');
  }

  /** In its column's unit, or in `unit`. Empty if there is no value. */
  shown(name: string, unit?: Unit): string {
    return formatCell(
      this.cell(name),
      unit ?? this.columns.find((column) => column.name === name)?.unit ?? 'plain',
    );
  }
}

export function rowsOf(table: Table | null | undefined): Row[] {
  return table?.rows.map((cells) => new Row(table.columns, cells)) ?? [];
}

export function sectionOf(report: Report | null | undefined, key: string): Table | undefined {
  return report?.sections.find((section) => section.key === key)?.table;
}

const formatters: Partial<Record<Unit, (number: number) => string>> = {
  count: format.formatCount,
  real: format.formatReal,
  duration: format.formatDuration,
  time: format.formatTime,
  bytes: format.formatBytes,
  rate: format.formatRate,
  share: format.formatShare,
  duration_change: format.formatDurationChange,
  share_change: format.formatShareChange,
  flops: format.formatFlops,
};

export function formatCell(cell: Cell, unit: Unit): string {
  if (typeof cell === 'number') return (formatters[unit] ?? String)(cell);
  if (typeof cell === 'boolean') return cell ? 'yes' : 'no';
  return inert(cell ?? '');
}

/** "gpu_busy_ns" becomes "GPU busy". */
export function heading(name: string): string {
  const words = name
    .replace(/_(ns|bytes)$/, '')
    .replace(/bytes_per_second$/, 'bandwidth')
    .replace(/^ranks$/, 'rank')
    .replace(/^stddev$/, 'std. dev.')
    .replaceAll('_', ' ')
    .replace(/\b(api|gpu|cpu|dram|sm|l2|pid|pcie|flops)\b/g, (word) =>
      word === 'pcie' ? 'PCIe' : word === 'flops' ? 'FLOPs' : word.toUpperCase(),
    );
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The columns that say something to a person, by the terminal's rules. */
export function tellingColumns({ columns, rows }: Table): Column[] {
  return columns.filter(({ priority }, index) => {
    if (priority === 'unless_zero') return rows.some((row) => row[index]);
    if (priority === 'detail' || priority === 'unless_empty')
      return rows.some((row) => row[index] != null);
    return priority !== 'data_only';
  });
}

export interface Sort {
  column: string;
  falling: boolean;
}

export function parseSort(text: string): Sort | null {
  const [, column, order] = /^(.+):(asc|desc)$/.exec(text) ?? [];
  return column ? { column, falling: order === 'desc' } : null;
}

/** What a click on a heading asks for: quantities first fall, and names and times rise. */
export function nextSort(current: Sort | null, { name, unit }: Column): string {
  const falling =
    current?.column === name
      ? !current.falling
      : !['plain', 'name', 'prose', 'time'].includes(unit);
  return `${name}:${falling ? 'desc' : 'asc'}`;
}

/** Empty cells come last either way. */
export function compareCells(a: Cell | undefined, b: Cell | undefined, { falling }: Sort): number {
  if (a == null || b == null) return Number(a == null) - Number(b == null);
  return (a < b ? -1 : a > b ? 1 : 0) * (falling ? -1 : 1);
}

export function sorted(table: Table, sort: Sort | null): Table {
  const index = table.columns.findIndex((column) => column.name === sort?.column);
  if (!sort || index < 0) return table;
  const rows = [...table.rows].sort((a, b) => compareCells(a[index], b[index], sort));
  return { ...table, rows };
}

/** The test of whether `text` is in some cell of text, as the page shows that. */
export function rowMatcher(text: string): (cells: Cell[]) => boolean {
  const matches = textMatcher(text);
  return (cells) => cells.some((cell) => typeof cell === 'string' && matches(cell));
}

export function matching(table: Table, text: string): Table {
  if (!text.trim()) return table;
  const rows = table.rows.filter(rowMatcher(text));
  return { ...table, rows, total: rows.length };
}

function csvField(cell: Cell): string {
  if (typeof cell !== 'string') return String(cell ?? '');
  const lines = cell.split('\n').map(inert).join('\n');
  // A spreadsheet would run what starts like a formula.
  const text = /^\s*[=+\-@]/.test(lines) ? `'${lines}` : lines;
  return /[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

export function toCsv({ columns, rows }: Table): string {
  const lines = [columns.map((column) => column.name), ...rows];
  return lines.map((cells) => `${cells.map(csvField).join(',')}\r\n`).join('');
}
