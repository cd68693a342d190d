import { isOffline } from '../api/client';
import type { Report } from '../api/types';
import type { Query } from '../app/route';
import type { TableLook } from '../table/data_table';
import { sectionOf } from '../table/model';
import { TableCard } from '../table/table_card';
import { ViewCard } from './view_card';

/**
 * A table of the summary, which was asked for with `query`. That answer has only the first rows of
 * each, so the server pages a longer one.
 */
export function SummaryTable(
  props: TableLook & {
    summary: Report | null | undefined;
    query: Query;
    section: string;
    title: string;
    hint?: string;
    pageRows?: number;
  },
) {
  const { summary, query, section, ...rest } = props;
  const table = sectionOf(summary, section);
  return !table || table.total === table.rows.length || isOffline() ? (
    <TableCard {...rest} table={table} stateName={section} />
  ) : (
    <ViewCard {...rest} report="summary" view={section} query={query} />
  );
}
