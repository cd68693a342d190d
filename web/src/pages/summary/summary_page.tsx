import type { Report, Table } from '../../api/types';
import { DataTable, type TableLook } from '../../table/data_table';
import { rowsOf, sectionOf, type Row } from '../../table/model';
import { TableCard } from '../../table/table_card';
import { counted, formatDuration, formatShare } from '../../text/format';
import { clipped } from '../../text/names';
import { useAnswer, useTrace } from '../../trace/context';
import { FilterBar, useFilters } from '../../trace/filters';
import { traceHref } from '../../trace/links';
import { Notes } from '../../trace/view_card';
import { Icon } from '../../ui/icon';
import { Card, Facts, Notice, Page, Stats, type Stat } from '../../ui/layout';
import { Prose } from '../../ui/prose';
import { Loaded, Loading } from '../../ui/states';
import {
  boundCell,
  causeCell,
  findOnTimeline,
  kernelCell,
  KernelLink,
  quantityCells,
  SpanLink,
} from '../cells';
import { Advice } from './advice';
import { Verdict } from './verdict';

const TOP_ROWS = 8;

/** Exact counters record no events, and then the counts of those would mislead. */
function statsOf(
  overview: Row,
  observed: Row | undefined,
  devices: Row[],
  onlyCounters: boolean,
): Stat[] {
  const count = (name: string) => overview.shown(name, 'count') || '0';
  const duration = observed ? observed.number('observed_ns') : overview.number('duration_ns');
  const cost = (observed ?? overview).number('cost_ns');
  const names = [...new Set(devices.map((device) => device.shown('name')))]
    .filter(Boolean)
    .join(', ');
  const stats: Stat[] = [
    {
      label: 'Duration',
      value: overview.shown('duration_ns', 'duration') || '–',
      note: observed
        ? `${observed.shown('observed_ns', 'duration')} observed`
        : overview.shown('host'),
    },
    {
      label: 'GPU busy',
      value: overview.shown('busy_share', 'share') || '–',
      note:
        devices.length > 1 ? `mean of ${devices.length} ${names ? `× ${names}` : 'GPUs'}` : names,
    },
    {
      label: 'Kernel launches',
      value: count('kernels'),
      note: overview.cell('kernel_ns') ? `${overview.shown('kernel_ns', 'duration')} in all` : '',
    },
    {
      label: 'Copies',
      value: count('copies'),
      note: `and ${counted(overview.number('memsets') ?? 0, 'memset')}`,
    },
    {
      label: 'API calls',
      value: count('api_calls'),
      note: `and ${counted(overview.number('ranges') ?? 0, 'range')}`,
    },
  ];
  if (onlyCounters) stats.splice(1);
  if (cost !== null && duration)
    stats.push({
      label: 'Cost of profiling',
      value: formatDuration(cost),
      note: `about ${formatShare(cost / duration)} of the ${observed ? 'observed time' : 'run'}`,
    });
  return stats;
}

function Top({
  title,
  page,
  table,
  ...look
}: TableLook & { title: string; page: string; table: Table | undefined }) {
  const { id } = useTrace();
  const { filters } = useFilters();
  if (!table?.rows.length) return null;
  const more = (
    <a class="button quiet" href={traceHref(id, page, filters)} aria-label={`More: ${title}`}>
      More <Icon name="arrow" size={13} />
    </a>
  );
  return (
    <Card title={title} actions={more} flush>
      <DataTable table={{ ...table, rows: table.rows.slice(0, TOP_ROWS) }} {...look} />
    </Card>
  );
}

function Warnings({ summary }: { summary: Report }) {
  const { id } = useTrace();
  const ending = rowsOf(sectionOf(summary, 'ending'));
  const warnings = rowsOf(sectionOf(summary, 'diagnostics')).filter(
    (row) => row.text('severity') === 'warning',
  );
  return (
    <>
      {ending.length > 0 && (
        <Notice tone="error">
          {ending.map((row, index) => (
            <p key={index}>
              <Prose text={row.text('message')} />
            </p>
          ))}
        </Notice>
      )}
      <TableCard
        title="Calls that had not returned"
        table={sectionOf(summary, 'unfinished_calls')}
        pageRows={TOP_ROWS}
        actions={findOnTimeline}
      />
      <TableCard
        title="Kernels launched and not seen to finish"
        table={sectionOf(summary, 'unfinished_kernels')}
        pageRows={TOP_ROWS}
      />
      {warnings[0] && (
        <Notice tone="warning">
          <Prose text={warnings[0].text('message')} />{' '}
          <a href={traceHref(id, 'diagnostics')}>
            {warnings.length > 1 ? `See all ${warnings.length} warnings` : 'See the diagnostics'}
          </a>
        </Notice>
      )}
    </>
  );
}

function Body({ summary }: { summary: Report }) {
  const { filters, remark } = useFilters(['time', 'process']);
  const { rows } = useTrace();
  const explanation = useAnswer('explain', filters);
  const [overview] = rowsOf(sectionOf(summary, 'overview'));
  const opening = summary.sections.find(({ key, shape }) => !key && shape === 'list');
  const section = (key: string) => sectionOf(summary, key);
  return (
    <>
      <Warnings summary={summary} />
      {overview && (
        <Stats
          stats={statsOf(
            overview,
            rowsOf(section('observed'))[0],
            rowsOf(section('devices')),
            !!rows.counters && !rows.kernels,
          )}
        />
      )}
      {explanation.value ? (
        <>
          <Verdict explanation={explanation.value} hint={remark} />
          {rowsOf(sectionOf(explanation.value, 'verdict'))[0]?.text('bound') !== 'none' && (
            <Advice
              advice={sectionOf(explanation.value, 'advice')}
              whole={sectionOf(explanation.value, 'observed') ? 'observed time' : 'run'}
            />
          )}
        </>
      ) : (
        <Card title="Where the time went" flush>
          {explanation.error ? (
            <div class="card-body">
              <Notice tone="neutral">
                <Prose text={explanation.error.message} />
              </Notice>
            </div>
          ) : (
            <Loading label="Looking for the causes" />
          )}
        </Card>
      )}
      <div class="columns halves">
        <Top
          title="Kernels"
          page="kernels"
          table={section('kernels')}
          columns={['name', 'calls', 'total_ns', 'share']}
          cells={{
            name: (row, label) => (
              <KernelLink name={row.text('name')}>{kernelCell(row, label)}</KernelLink>
            ),
          }}
        />
        <Top
          title="Idle time"
          page="devices"
          table={sectionOf(explanation.value, 'idle')}
          columns={[
            'cause',
            'where',
            ...(rowsOf(section('devices')).length > 1 ? ['device'] : []),
            'total_ns',
            'share',
          ]}
          cells={{ cause: causeCell }}
          actions={(row) => <SpanLink row={row} start="longest_start_ns" length="longest_ns" />}
        />
        <Top
          title="Hottest lines"
          page="source"
          table={section('inspections')}
          columns={['kernel', 'place', 'share', 'cause']}
          cells={{
            kernel: (row, label) => (
              <KernelLink name={row.text('kernel')} page="source">
                {label}
              </KernelLink>
            ),
          }}
        />
        <Top
          title="What bounds the kernels"
          page="counters"
          table={section('roofline')}
          columns={['kernel', 'range', 'bound', 'memory_share', 'compute_share']}
          cells={{ bound: boundCell }}
          headings={{ memory_share: 'Memory', compute_share: 'Compute' }}
        />
        {!section('roofline')?.rows.length && (
          <Top
            title="Counters"
            page="counters"
            table={section('counters')}
            columns={['kernel', 'range', 'metric', 'value']}
            cells={quantityCells('value')}
          />
        )}
        <Top
          title="API calls"
          page="api"
          bars={['total_ns']}
          table={section('api')}
          columns={['name', 'calls', 'total_ns', 'mean_ns']}
        />
        <Top
          title="Ranges"
          page="ranges"
          table={section('ranges')}
          columns={['name', 'calls', 'total_ns', 'gpu_ns']}
        />
        <Top
          title="Copies"
          page="memory"
          table={section('copies')}
          columns={[
            'direction',
            'source',
            'destination',
            'calls',
            'bytes',
            'total_ns',
            'bytes_per_second',
          ]}
        />
      </div>
      {opening && (
        <Card title="The run">
          <Facts
            facts={rowsOf(opening.table).map(({ cells }) => [
              String(cells[0] ?? ''),
              clipped(String(cells[1] ?? ''), 600),
            ])}
          />
        </Card>
      )}
      <Notes notes={summary.notes} />
    </>
  );
}

export function SummaryPage() {
  const load = useAnswer('summary', useFilters().filters);
  const command = rowsOf(sectionOf(load.value, 'overview'))[0]?.text('command');
  return (
    <Page
      title="Summary"
      subtitle={command && <code>{clipped(command)}</code>}
      actions={<FilterBar />}
    >
      <Loaded load={load} label="Reading the trace">
        {(summary) => <Body summary={summary} />}
      </Loaded>
    </Page>
  );
}
