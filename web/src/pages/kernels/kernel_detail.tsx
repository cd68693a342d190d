import { isOffline } from '../../api/client';
import { rowsOf } from '../../table/model';
import { clipped, tidyName } from '../../text/names';
import { useAnswer, useTrace } from '../../trace/context';
import { useFilters } from '../../trace/filters';
import { traceHref } from '../../trace/links';
import { useView, ViewCard } from '../../trace/view_card';
import { CopyButton } from '../../ui/controls';
import { Icon } from '../../ui/icon';
import { Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { DurationHistogram } from './histogram';
import { LaunchLink, queryOf, type KernelChoice } from './launch_links';

function scopeOf(range: string): string {
  if (isOffline()) return 'in all ranges: an exported file cannot choose by range';
  return range ? `inside ${clipped(range, 100)}` : 'outside all ranges';
}

export function KernelDetail({ name, range }: KernelChoice) {
  const { id, rows } = useTrace();
  const { filters, key } = useFilters();
  const chosen = queryOf({ name, range });
  const [totals] = rowsOf(useView('kernels', chosen).value);
  const histogram = useAnswer('histogram', { ...filters, ...chosen });
  const mayHaveCounters = !!rows.counters || !!rows.samples;
  const counters = useView('counters', mayHaveCounters ? { name } : null).value;
  const inspections = useView('inspections', rows.inspections ? { name } : null).value;
  return (
    <>
      <div class="row kernel-name">
        <h2 class="clip" title={clipped(name, 1000)}>
          {tidyName(name)}
        </h2>
        <CopyButton text={name} label="Copy the full name" />
        <span class="grow clip soft">{range !== undefined && scopeOf(range)}</span>
        {rowsOf(counters).some((row) => row.cell('value') !== null) && (
          <a class="button quiet" href={traceHref(id, 'counters', { kernel: name })}>
            <Icon name="chart" /> Counters
          </a>
        )}
        {rowsOf(inspections).length > 0 && (
          <a class="button" href={traceHref(id, 'source', { kernel: name })}>
            <Icon name="code" /> Show its hottest line
          </a>
        )}
      </div>
      <div class="kernel-parts">
        <Card
          title="Durations"
          hint={
            totals?.cell('median_ns') != null &&
            `The dashed line is the median, ${totals.shown('median_ns')}`
          }
          flush
        >
          <Loaded load={histogram}>
            {(bins) =>
              bins.count === 0 && key && !totals ? (
                <div class="table-empty">No launch of this kernel passes the filters.</div>
              ) : (
                <DurationHistogram histogram={bins} median={totals?.number('median_ns') ?? null} />
              )
            }
          </Loaded>
        </Card>
        <ViewCard
          view="launches"
          title="Launches"
          query={chosen}
          sortKeys={{ grid: 'grid_x', block: 'block_x' }}
          columns={[
            'start_ns',
            'duration_ns',
            'untimed',
            'grid',
            'block',
            'device',
            'stream',
            'latency_ns',
          ]}
          pageRows={100}
          actions={(row) => <LaunchLink launch={row} />}
        />
      </div>
    </>
  );
}
