import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { saveFile } from '../api/client';
import type { Table } from '../api/types';
import { useParam } from '../app/router';
import { counted, formatCount } from '../text/format';
import { Button, IconButton } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card } from '../ui/layout';
import { DataTable, type TableLook } from './data_table';
import { parseSort, sorted, toCsv } from './model';

export function saveCsv(name: string, table: Table) {
  saveFile(
    `${name.toLowerCase().replace(/\W+/g, '-')}.csv`,
    new Blob([toCsv(table)], { type: 'text/csv' }),
  );
}

export function CsvButton({ onClick }: { onClick: () => void }) {
  return (
    <Button look="quiet" icon="download" title="Download as CSV" onClick={onClick}>
      CSV
    </Button>
  );
}

/** For a file that the server makes, which has the rows that the page does not hold too. */
export function CsvLink({ href }: { href: string }) {
  return (
    <a class="button quiet" title="Download as CSV" href={href} download>
      <Icon name="download" />
      CSV
    </a>
  );
}

/** `total` is null if more rows follow and were not counted. Shows nothing if all rows fit. */
export function Pager(props: {
  offset: number;
  size: number;
  total: number | null;
  onMove: (offset: number) => void;
}) {
  const { offset, size, total, onMove } = props;
  if (offset === 0 && total !== null && total <= size) return null;
  const end = Math.min(offset + size, total ?? Infinity);
  return (
    <div class="table-foot">
      <span class="grow">
        {formatCount(offset + 1)}–{formatCount(end)} of{' '}
        {total === null ? 'more rows' : counted(total, 'row')}
      </span>
      <IconButton
        icon="left"
        label="Previous rows"
        disabled={offset === 0}
        onClick={() => onMove(Math.max(0, offset - size))}
      />
      <IconButton
        icon="right"
        label="Next rows"
        disabled={end === total}
        onClick={() => onMove(offset + size)}
      />
    </div>
  );
}

interface Paged extends TableLook {
  /** Its sorting is kept in the URL under this name. */
  stateName: string;
  pageRows?: number;
}

function cutNote({ rows, total }: Table): string {
  const all = total === null ? 'more rows' : counted(total, 'row');
  return `Only the first ${formatCount(rows.length)} of ${all} are shown and sorted here.`;
}

/** A table that the page holds, and so sorts and pages by itself. It says if it lacks rows. */
export function PagedTable({
  table,
  stateName,
  pageRows = 100,
  ...look
}: Paged & { table: Table }) {
  const [sort, setSort] = useParam(`${stateName}.sort`);
  const [wantedOffset, setOffset] = useState(0);
  const offset = wantedOffset < table.rows.length ? wantedOffset : 0;
  const page = useMemo(
    () => ({
      ...table,
      rows: sorted(table, parseSort(sort)).rows.slice(offset, offset + pageRows),
    }),
    [table, sort, offset, pageRows],
  );
  const resort = (next: string) => {
    setSort(next);
    setOffset(0);
  };
  return (
    <>
      <DataTable {...look} table={page} sort={sort} onSort={resort} />
      {table.total !== table.rows.length && <div class="table-foot">{cutNote(table)}</div>}
      <Pager offset={offset} size={pageRows} total={table.rows.length} onMove={setOffset} />
    </>
  );
}

/** Nothing is shown for a table with no rows, unless `empty` gives the words for that. */
export function TableCard(
  props: Paged & {
    title: string;
    hint?: string;
    table: Table | undefined;
    more?: ComponentChildren;
  },
) {
  const { title, hint, table, more, ...look } = props;
  if (!table || (table.rows.length === 0 && !look.empty)) return null;
  return (
    <Card
      title={title}
      hint={hint}
      flush
      actions={more ?? <CsvButton onClick={() => saveCsv(title, table)} />}
    >
      <PagedTable table={table} {...look} />
    </Card>
  );
}
