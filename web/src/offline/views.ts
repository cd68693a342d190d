/** The views in an exported file, as src/api/standalone_views.cpp writes them. */
import type { Cell, Table } from '../api/types';
import { matching, parseSort, rowsOf, sorted, type Row } from '../table/model';
import { formatCount } from '../text/format';

/** A long text is stored once, and a cell holds its number in brackets. */
type StoredCell = Cell | [number];
export type StoredTable = Omit<Table, 'rows'> & { rows: StoredCell[][] };

export interface Shared {
  texts: string[];
  /** Each kernel's name, and how many launches the trace has of it. */
  launches: [StoredCell, number][];
}

/** A page that asks for this many rows shows them all at once, and does not page. */
const ALL_ROWS = 100_000;

export class Views {
  private readonly expanded = new Map<StoredTable, Table>();

  constructor(private readonly shared: Shared) {}

  private cell(stored: StoredCell): Cell {
    return Array.isArray(stored) ? (this.shared.texts[stored[0]] ?? null) : stored;
  }

  private expand(stored: StoredTable): Table {
    const table = this.expanded.get(stored) ?? {
      ...stored,
      rows: stored.rows.map((row) => row.map((cell) => this.cell(cell))),
    };
    this.expanded.set(stored, table);
    return table;
  }

  /** Says what the file lacks of the rows that were asked for, of which it has `kept`. */
  private lack(view: string, stored: StoredTable, name: string | null, kept: number): string[] {
    if (stored.total === stored.rows.length) return [];
    const rest = '`warpglass view` shows them all.';
    if (view === 'launches' && name) {
      const [, all = 0] = this.shared.launches.find(([one]) => this.cell(one) === name) ?? [];
      if (all <= kept) return [];
      const counts = `${formatCount(kept)} of this kernel’s ${formatCount(all)}`;
      return [`This file holds only the first ${counts} launches. ${rest}`];
    }
    const all = stored.total === null ? '' : ` of ${formatCount(stored.total)}`;
    return [
      `This file holds only the first ${formatCount(stored.rows.length)}${all} rows of the whole table. ${rest}`,
    ];
  }

  page(view: string, stored: StoredTable, query: URLSearchParams): Table {
    const whole = this.expand(stored);
    const [name, match] = [query.get('name'), query.get('match') ?? ''];
    // A row's name is in the first of these columns that it fills.
    const nameOf = (row: Row) => row.cell('name') ?? row.cell('kernel') ?? row.cell('range');
    const rows = name
      ? rowsOf(whole).flatMap((row) => (nameOf(row) === name ? [row.cells] : []))
      : whole.rows;
    const table = sorted(matching({ ...whole, rows }, match), parseSort(query.get('sort') ?? ''));
    const [offset, limit] = [Number(query.get('offset')), Number(query.get('limit') ?? Infinity)];
    return {
      ...table,
      rows: table.rows.slice(offset, offset + limit),
      offset,
      // A pager must not lead to rows that are not here.
      total: limit >= ALL_ROWS && !name && !match ? stored.total : table.rows.length,
      notes: [...stored.notes, ...this.lack(view, stored, name, rows.length)],
    };
  }
}
