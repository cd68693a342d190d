import { useLayoutEffect, useState } from 'preact/hooks';
import { part } from '../api/answers';
import { get, isOffline } from '../api/client';
import type { Table } from '../api/types';
import { useLoad, useSettled, type Load } from '../api/use_load';
import { queryString, type Query } from '../app/route';
import { useParam } from '../app/router';
import { DataTable, type TableLook } from '../table/data_table';
import { CsvButton, CsvLink, Pager, saveCsv } from '../table/table_card';
import { SearchBox } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card } from '../ui/layout';
import { Prose } from '../ui/prose';
import { Loaded } from '../ui/states';
import { useAnswer, useTrace } from './context';
import { useFilters } from './filters';
import { traceApi } from './links';

/** The most rows that the server gives at once. */
export const ALL_ROWS = 100_000;

/** The most rows that the server sorts for a download. */
const MOST_SORTED = 1_000_000;

export type LoadedView = Load<Table | null> & {
  asked: Query;
  /** Whether any filter applies to it. */
  isFiltered: boolean;
  remark: string;
};

/** With a `report`, such as "diff", `view` is the key of one of its sections. */
const routeOf = (view: string, report?: string) =>
  report ? (`sections/${part(report)}/${part(view)}` as const) : (`views/${part(view)}` as const);

/**
 * One of `report`'s views, under those of the page's filters that it takes. A report's section gets
 * no filters but those in `query`.
 */
export function useView(view: string, query: Query | null = {}, report?: string): LoadedView {
  const { id } = useTrace();
  const isFiltered = useFilters().key !== '' && !report;
  const views = useLoad(
    async () => (isFiltered ? get(`${traceApi(id)}/views`) : null),
    [id, isFiltered],
  );
  const { filters, key, remark } = useFilters(
    report ? [] : views.value?.views.find(({ name }) => name === view)?.filters,
  );
  const asked = { ...filters, ...query };
  const ready = query && (!isFiltered || views.value || views.error);
  const load = useAnswer(routeOf(view, report), ready ? asked : null);
  return { ...load, asked, isFiltered: key !== '', remark: report ? '' : remark };
}

/** What a table says in place of its rows, and the notes that are then left to show. */
export function emptyLook(load: LoadedView, searched: string, otherwise: string | undefined) {
  const unfound = searched.trim() && 'No row has that text.';
  return {
    empty: unfound || (load.isFiltered ? 'Nothing passes the filters.' : otherwise),
    notes: load.value?.notes.filter((note) => note !== 'nothing passes the filter.') ?? [],
  };
}

export function Notes({ notes }: { notes: string[] | undefined }) {
  if (!notes?.length) return null;
  return (
    <div class="notes">
      {[...new Set(notes)].map((note) => (
        <p key={note}>
          <Icon name="info" size={13} /> <Prose text={note} />
        </p>
      ))}
    </div>
  );
}

export function ViewCsv({ view, query, report }: { view: string; query: Query; report?: string }) {
  const path = `${traceApi(useTrace().id)}/${routeOf(view, report)}` as const;
  const whole = { ...query, offset: null, limit: null };
  if (isOffline())
    return (
      <CsvButton onClick={() => void get(path, whole).then((table) => saveCsv(view, table))} />
    );
  return <CsvLink href={path + queryString({ ...whole, format: 'csv' })} />;
}

interface Props extends TableLook {
  view: string;
  report?: string;
  title: string;
  hint?: string;
  query?: Query;
  pageRows?: number;
  sortAtFirst?: string;
  searchable?: boolean;
  class?: string;

  onTable?: (table: Table) => void;
}

/** A view that the server sorts, searches and pages, so that it may have any number of rows. */
export function ViewCard(props: Props) {
  const { view, report, title, pageRows = 50, onTable } = props;
  const [sort, setSort] = useParam(`${view}.sort`, props.sortAtFirst);
  const [text, setText] = useParam(`${view}.match`);
  const rows = { ...props.query, sort, match: useSettled(text.trim()) };
  // Other rows start at their first page.
  const which = queryString({ ...rows, ...useFilters().filters });
  const [place, setPlace] = useState({ which, offset: 0 });
  const offset = place.which === which ? place.offset : 0;
  const load = useView(view, { ...rows, offset, limit: pageRows }, report);
  const { value } = load;
  useLayoutEffect(() => void (value && onTable?.(value)), [value, onTable]);

  const { empty, notes } = emptyLook(load, text, props.empty);
  // A download must have every row, and may do without their order.
  const sortable = (value?.total ?? Infinity) <= MOST_SORTED;

  const actions = (
    <>
      {props.searchable && <SearchBox label="Filter by name" value={text} onInput={setText} />}
      <ViewCsv view={view} report={report} query={{ ...load.asked, sort: sortable && sort }} />
    </>
  );
  return (
    <Card
      title={title}
      hint={load.remark || props.hint}
      actions={actions}
      flush
      class={`${props.class ?? ''} ${load.busy ? 'refreshing' : ''}`}
    >
      <Loaded load={load}>
        {(table) => (
          <>
            <DataTable {...props} table={table} sort={sort} onSort={setSort} empty={empty} />
            <Notes notes={notes} />
            <Pager
              offset={table.offset}
              size={pageRows}
              total={table.total}
              onMove={(to) => setPlace({ which, offset: to })}
            />
          </>
        )}
      </Loaded>
    </Card>
  );
}
