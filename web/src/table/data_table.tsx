import type { ComponentChildren } from 'preact';
import { useMemo } from 'preact/hooks';
import type { Column, Table } from '../api/types';
import { clipped, inert, shortNames } from '../text/names';
import { Icon } from '../ui/icon';
import { heading, nextSort, parseSort, rowsOf, tellingColumns, type Row } from './model';

export interface TableLook {
  /** The columns to show, in order; one that is empty in every row is left out. */
  columns?: string[];
  /** Draws a column's cells. `label` is what would have been shown. */
  cells?: Record<string, (row: Row, label: string) => ComponentChildren>;
  /** The columns whose cells get a bar, as long as their part of the largest in sight. */
  bars?: string[];
  /** Links or buttons at the end of a row. */
  actions?: (row: Row) => ComponentChildren;
  onPick?: (row: Row) => void;
  isPicked?: (row: Row) => boolean;
  empty?: string;
  /** For the columns whose names make poor headings. */
  headings?: Record<string, string>;
  /** For a column that spells out figures as text: the column by which a click on it sorts. */
  sortKeys?: Record<string, string>;
  /** Leaves headings and names as they are. */
  verbatim?: boolean;
}

export function Meter({ share }: { share: number }) {
  return (
    <span class="meter">
      <span style={{ width: `${100 * Math.min(1, Math.max(0, share))}%` }} />
    </span>
  );
}

function chosenColumns(table: Table, names?: string[]): Column[] {
  if (!names) return tellingColumns(table);
  return names.flatMap((name) => {
    const index = table.columns.findIndex((column) => column.name === name);
    const column = table.columns[index];
    const says = (cell: unknown) => (column?.priority === 'unless_zero' ? !!cell : cell != null);
    return column && table.rows.some((row) => says(row[index])) ? [column] : [];
  });
}

/** The server adds the rank as a table's last column. It belongs beside whatever it is the rank of. */
function withRank(table: Table, columns: Column[]): Column[] {
  const [rank] = chosenColumns(table, ['rank', 'ranks']);
  const others = columns.filter((column) => column !== rank);
  const owner = ['process', 'device', 'thread']
    .map((name) => others.findIndex((column) => column.name === name))
    .find((place) => place >= 0);
  // A table of ranks begins with them.
  if (!rank || rank === table.columns[0] || owner === undefined) return columns;
  return [...others.slice(0, owner + 1), rank, ...others.slice(owner + 1)];
}

const SHORT_TEXT = 28;

/** The class of a column's cells. Ids are no quantities, but SQL does not say which is which. */
function kindOf({ name, unit }: Column, rows: Row[], verbatim: boolean): string {
  if (unit === 'name')
    return rows.some((row) => row.text(name).length > SHORT_TEXT) ? 'name' : 'plain';
  if (unit === 'prose' || unit === 'time') return unit;
  const numeric = rows.some((row) => typeof row.cell(name) === 'number');
  return numeric && (unit !== 'plain' || verbatim) ? 'number' : 'plain';
}

function moveFocus(event: KeyboardEvent, pick: () => void) {
  const row = event.currentTarget as HTMLElement;
  if (event.target !== row) return;
  if (event.key === 'Enter' || event.key === ' ') pick();
  else if (event.key === 'ArrowDown') (row.nextElementSibling as HTMLElement | null)?.focus();
  else if (event.key === 'ArrowUp') (row.previousElementSibling as HTMLElement | null)?.focus();
  else return;
  event.preventDefault();
}

/** Shows rows as they are. Sorting and paging are up to the caller. */
export function DataTable(
  props: TableLook & { table: Table; sort?: string; onSort?: (sort: string) => void },
) {
  const { table, cells, actions, onPick, isPicked, onSort } = props;
  const rows = rowsOf(table);
  const labels = useMemo(() => {
    const names = table.columns.flatMap(({ unit }, index) =>
      unit === 'name' ? table.rows.map((row) => String(row[index] ?? '')) : [],
    );
    return shortNames(names);
  }, [table]);
  if (rows.length === 0) return <div class="table-empty">{props.empty ?? 'No rows.'}</div>;

  const sort = parseSort(props.sort ?? '');
  const chosen = chosenColumns(table, props.columns);
  const columns = (props.verbatim ? chosen : withRank(table, chosen)).map((column) => {
    const kind = kindOf(column, rows, !!props.verbatim);
    const isShare = column.unit === 'share' && /(share|busy)$/.test(column.name);
    const fullBar = isShare
      ? 1
      : props.bars?.includes(column.name) &&
        Math.max(1, ...rows.map((row) => row.number(column.name) ?? 0));
    return { ...column, kind, fullBar };
  });
  const entry = Math.max(0, isPicked ? rows.findIndex(isPicked) : 0);

  const cell = (row: Row, { name, unit, kind, fullBar }: (typeof columns)[number]) => {
    const label =
      (unit === 'name' && !props.verbatim && labels.get(row.text(name))) || row.shown(name);

    const long =
      kind !== 'prose' &&
      (label.length > SHORT_TEXT || (unit === 'name' && label !== row.text(name)));
    return (
      <td key={name} class={kind} title={long ? clipped(row.text(name), 600) : undefined}>
        {cells?.[name]?.(row, label) ?? (label || <span class="faint">–</span>)}
        {fullBar && <Meter share={(row.number(name) ?? 0) / fullBar} />}
      </td>
    );
  };

  return (
    <div class="table-scroll">
      <table class="table">
        <thead>
          <tr>
            {columns.map((column) => {
              const key =
                table.columns.find(({ name }) => name === props.sortKeys?.[column.name]) ?? column;
              const order =
                sort?.column === key.name ? (sort.falling ? 'descending' : 'ascending') : undefined;
              const text = props.verbatim
                ? inert(column.name)
                : (props.headings?.[column.name] ?? heading(column.name));
              return (
                <th
                  key={column.name}
                  scope="col"
                  class={`${column.kind} ${column.fullBar ? 'over-bars' : ''}`}
                  aria-sort={order}
                >
                  {onSort ? (
                    <button type="button" onClick={() => onSort(nextSort(sort, key))}>
                      {text}
                      {order && <Icon name={order === 'ascending' ? 'up' : 'down'} size={12} />}
                    </button>
                  ) : (
                    text
                  )}
                </th>
              );
            })}
            {actions && <th aria-label="Actions" />}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr
              key={index}
              class={onPick && 'pickable'}
              tabIndex={onPick && (index === entry ? 0 : -1)}
              aria-current={isPicked?.(row)}
              onClick={
                onPick &&
                ((event) => !(event.target as Element).closest('a, button') && onPick(row))
              }
              onKeyDown={onPick && ((event) => moveFocus(event, () => onPick(row)))}
            >
              {columns.map((column) => cell(row, column))}
              {actions && <td class="actions">{actions(row)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
