import type { Table } from '../../api/types';
import { setQuery, useParam } from '../../app/router';
import { rowsOf } from '../../table/model';
import { TableCard } from '../../table/table_card';
import { clipped, tidyName } from '../../text/names';
import { useTrace } from '../../trace/context';
import { FilterBar, NothingPasses } from '../../trace/filters';
import { ALL_ROWS, Notes, useView } from '../../trace/view_card';
import { Button } from '../../ui/controls';
import { Card, Page } from '../../ui/layout';
import { EmptyState, Loaded } from '../../ui/states';
import { boundCell, quantityCells } from '../cells';
import { MetricsCard } from '../metrics_card';
import { hasRoof, RooflinePlot, subjectOf, UsePlot } from './plots';

const metricCells = quantityCells('value', 'min', 'max');
const METRIC_COLUMNS = ['metric', 'value', 'min', 'max', 'launches', 'method', 'caveats'];

/** Of one kernel or range, or with no `name` of all. */
function Metrics({ name, leading }: { name: string; leading: string[] }) {
  const { rows } = useTrace();
  const load = useView('counters', { name, limit: ALL_ROWS });
  if (!load.value || rowsOf(load.value).some((row) => row.cell('value') !== null)) {
    return (
      <MetricsCard
        view="counters"
        load={load}
        title="Metrics"
        hint={name ? `${tidyName(name)}, for one launch` : 'For one launch'}
        nameColumn="metric"
        columns={[...leading, ...METRIC_COLUMNS]}
        cells={metricCells}
      />
    );
  }
  const mayHaveAny = !!rows.counters || !!rows.samples;
  return (
    <Card flush class="roomy">
      {mayHaveAny && name ? (
        <EmptyState
          title={`${clipped(tidyName(name), 100)} was not measured`}
          icon="chart"
          action={<Button onClick={() => setQuery({ kernel: null })}>Show the others</Button>}
        >
          The trace has no counters for this kernel{load.isFiltered && ' under these filters'}.
        </EmptyState>
      ) : mayHaveAny && load.isFiltered ? (
        <NothingPasses what="counters" />
      ) : (
        <EmptyState
          title="No kernel has hardware counters"
          icon="chart"
          command="warpglass trace --counters -- COMMAND"
        >
          This command samples them while the program runs at full speed. For exact values of each
          launch, use <code>warpglass counters</code>.
        </EmptyState>
      )}
    </Card>
  );
}

function Counters({ table }: { table: Table }) {
  const [chosen, onPick] = useParam('kernel');
  const rowCounts = useTrace().rows;
  const rows = rowsOf(table);
  const subject = chosen ? rows.find((row) => subjectOf(row) === chosen) : rows[0];
  // Metrics that were chosen one by one may not be those that tell what bounds a kernel.
  if (!subject)
    return (
      <>
        <Metrics key={chosen} name={chosen} leading={chosen ? [] : ['kernel', 'range']} />
        {!!rowCounts.counters && <Notes notes={table.notes} />}
      </>
    );
  const picked = subjectOf(subject);
  const variant = rows.some((row) => row.cell('variant')) ? ['variant', 'in_use'] : [];
  const plot = { rows, picked, onPick };
  return (
    <>
      <div class="columns plots">
        <Card title="Memory against compute" hint="The busiest unit of each kind" flush>
          <UsePlot {...plot} />
        </Card>
        <Card title="Roofline" hint="How near each kernel comes to what the GPU can do" flush>
          {rows.some(hasRoof) ? (
            <RooflinePlot {...plot} />
          ) : (
            <EmptyState
              title="Operations were not counted"
              icon="chart"
              command="warpglass counters --set roofline -- COMMAND"
            >
              The roofline needs each kernel’s floating-point operations.
            </EmptyState>
          )}
        </Card>
      </div>
      <TableCard
        title="What bounds the kernels"
        table={table}
        stateName="roofline"
        pageRows={12}
        columns={[
          'kernel',
          'range',
          ...variant,
          'bound',
          'by',
          'memory_share',
          'compute_share',
          'occupancy',
          'dram_bytes_per_second',
          'flops_per_byte',
          'roof_share',
          'launches',
          'method',
          'caveats',
        ]}
        cells={{ bound: boundCell }}
        headings={{ memory_share: 'Memory', compute_share: 'Compute', roof_share: 'Of its roof' }}
        onPick={(row) => onPick(subjectOf(row))}
        isPicked={(row) => subjectOf(row) === picked}
      />
      <Metrics key={picked} name={picked} leading={variant} />
      <Notes notes={table.notes} />
    </>
  );
}

export function CountersPage() {
  const load = useView('roofline', { limit: ALL_ROWS });
  return (
    <Page title="Hardware counters" subtitle={load.remark} actions={<FilterBar />}>
      <Loaded load={load}>{(table) => <Counters table={table} />}</Loaded>
    </Page>
  );
}
