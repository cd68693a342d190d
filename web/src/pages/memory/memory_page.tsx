import { useTrace } from '../../trace/context';
import { FilterBar, useFilters } from '../../trace/filters';
import { ViewCard } from '../../trace/view_card';
import { Page } from '../../ui/layout';
import { SpanLink } from '../cells';
import { Uncollected } from '../view_pages';
import { LedgerSection } from './ledger_section';
import { PoolCharts } from './pool_charts';

export function MemoryPage() {
  const { copies, allocations, migrations, tensor_events, failed_allocations } = useTrace().rows;
  const filters = useFilters().key;
  if (!copies && !allocations && !migrations && !tensor_events && !failed_allocations) {
    return (
      <Uncollected
        page="Memory"
        title="No tensors, allocations or copies were recorded"
        command="warpglass trace --memory -- COMMAND"
      >
        This command records them, if the program makes any.
      </Uncollected>
    );
  }
  return (
    <Page title="Memory" actions={<FilterBar />}>
      {/* A ledger of other filters must not stay on the axes of these. */}
      <LedgerSection key={filters} />
      <ViewCard
        view="copies"
        bars={['total_ns']}
        title="Copies"
        hint="By direction and kind of memory"
        empty="There were no copies."
      />
      <ViewCard
        view="memory"
        title="Allocations"
        hint="What was asked of the driver, so a caching allocator shows its pool"
        empty="No allocations were recorded."
        actions={(row) => <SpanLink row={row} start="peak_time_ns" length="" />}
      />
      {!!allocations && <PoolCharts />}
      {!!migrations && <ViewCard view="migrations" title="Unified memory" />}
    </Page>
  );
}
