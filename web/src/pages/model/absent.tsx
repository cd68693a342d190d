import type { ComponentChildren } from 'preact';
import type { Table } from '../../api/types';
import { NothingPasses, useFilters } from '../../trace/filters';
import { Card } from '../../ui/layout';
import { EmptyState } from '../../ui/states';

/** Whether a view has more than the row for the work that it cannot name. */
export const hasNames = (table: Table, unnamed: string) =>
  table.rows.some(([name]) => name !== unnamed);

/** Says why a trace has no operators or modules, which may be the filter's doing. */
export function Absent({ what, children }: { what: string; children: ComponentChildren }) {
  const isFiltered = useFilters().key !== '';
  return (
    <Card flush class="roomy">
      {isFiltered ? (
        <NothingPasses what={what} />
      ) : (
        <EmptyState
          title={`No ${what} were recorded`}
          icon="layers"
          command="warpglass trace -- python train.py"
        >
          {children}
        </EmptyState>
      )}
    </Card>
  );
}
