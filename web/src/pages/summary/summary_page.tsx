import { useLayoutEffect, useState } from 'preact/hooks';
import type { Report, Table } from '../../api/types';
import { DataTable, type TableLook } from '../../table/data_table';
import { rowsOf, sectionOf, type Row } from '../../table/model';
import { counted, formatCount, formatDuration } from '../../text/format';
import { clipped } from '../../text/names';
import { useAnswer, useTrace } from '../../trace/context';
import { FilterBar, useFilters } from '../../trace/filters';
import { traceHref } from '../../trace/links';
import { SummaryTable } from '../../trace/summary_table';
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
import { MemoryUse, OutOfMemory } from './memory_lines';
import { Verdict } from './verdict';

const TOP_ROWS = 8;

/** Exact counters record no events, and then the counts of those would mislead. */
function statsOf(
  overview: Row,
  observed: Row | undefined,
  devices: Table | undefined,
  onlyCounters: boolean,
  inSpan: boolean,
  ofHost: string,
): Stat[] {
  const count = (name: string) => overview.shown(name, 'count') || '0';
  const whole = observed ? 'observed time' : inSpan ? 'span' : 'run';
  const cost = (observed ?? overview).number('cost_ns');
  const windows = observed?.number('windows') ?? 0;
  const inWindows = windows > 1 ? `, in ${counted(windows, 'window')}` : '';
  const names = [...new Set(rowsOf(devices).map((device) => device.shown('name')))]
    .filter(Boolean)
    .join(', ');
  const gpuCount = devices?.total ?? devices?.rows.length ?? 0;
  const hosts = overview.text('host').split('; ').length;
  const gpus =
    gpuCount > 1 ? `mean of ${formatCount(gpuCount)} ${names ? `× ${names}` : 'GPUs'}` : names;
  const stats: Stat[] = [
    {
      label: 'Duration',
      value: overview.shown('duration_ns', 'duration') || '–',
      note: observed
        ? `${observed.shown('observed_ns', 'duration')} observed${inWindows}`
        : hosts > 2
          ? `on ${counted(hosts, 'host')}`
          : overview.shown('host'),
    },
    {
      label: 'GPU busy',
      value: overview.shown('busy_share', 'share') || '–',
      note: [`of the ${whole}`, gpus].filter(Boolean).join('; '),
    },
    {
      label: 'Kernel launches',
      value: count('kernels'),
      note: overview.cell('kernel_ns')
        ? `${overview.shown('kernel_ns', 'duration')} in ${observed ? 'the observed time' : 'all'}`
        : '',
    },
    {
      label: 'Copies',
      value: count('copies'),
      note: `and ${counted(overview.number('memsets') ?? 0, 'memset')}`,
    },
    {
      label: 'API calls',
      value: count('api_calls'),
      note: ofHost || `and ${counted(overview.number('ranges') ?? 0, 'range')}`,
    },
  ];
  if (onlyCounters) stats.splice(1);
  const payers = overview.number('cost_processes') ?? 1;
  const each = payers > 1 ? `, in each of ${payers} processes` : '';
  if (cost !== null && overview.cell('cost_share') !== null)
    stats.push({
      label: 'Cost of profiling',
      value: formatDuration(cost),
      note: `about ${overview.shown('cost_share', 'share')} of the ${whole}${each}`,
    });
  return stats;
}

function Top({
  title,
  page,
  table,
  remark,
  ...look
}: TableLook & { title: string; page: string; table: Table | undefined; remark?: string }) {
  const { id } = useTrace();
  if (!table?.rows.length) return null;
  const rows = table.total ?? table.rows.length;
  const hint = [rows > TOP_ROWS && `The first ${TOP_ROWS} of ${formatCount(rows)}`, remark];
  const more = (
    <a class="button quiet" href={traceHref(id, page)} aria-label={`More: ${title}`}>
      More <Icon name="arrow" size={13} />
    </a>
  );
  return (
    <Card title={title} hint={hint.filter(Boolean).join('. ')} actions={more} flush>
      <DataTable table={{ ...table, rows: table.rows.slice(0, TOP_ROWS) }} {...look} />
    </Card>
  );
}

function Faults({ table }: { table: Table | undefined }) {
  const shown = rowsOf(table);
  if (shown.length === 0) return null;
  const more = (table?.total ?? shown.length) - shown.length;
  return (
    <Notice tone="error">
      <div class="faults">
        {shown.map((row, index) => (
          <p key={index}>
            <Prose text={row.text('message')} />
          </p>
        ))}
        {more > 0 && <p>And {formatCount(more)} more.</p>}
      </div>
    </Notice>
  );
}

function Warnings({ summary }: { summary: Report }) {
  const { id } = useTrace();
  const ofSummary = { summary, query: useFilters().filters, pageRows: TOP_ROWS };
  const warnings = rowsOf(sectionOf(summary, 'diagnostics')).filter(
    (row) => row.text('severity') === 'warning',
  );
  return (
    <>
      <Faults table={sectionOf(summary, 'hang')} />
      <Faults table={sectionOf(summary, 'ending')} />
      <SummaryTable
        {...ofSummary}
        title="Calls that had not returned"
        section="unfinished_calls"
        actions={findOnTimeline}
      />
      <SummaryTable
        {...ofSummary}
        title="Kernels launched and not seen to finish"
        section="unfinished_kernels"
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
  const { filters, remark } = useFilters(['time', 'process', 'device']);
  const ofHost = useFilters(['time', 'process', 'range']).remark;
  const ofCode = useFilters(['process']).remark;
  const { rows } = useTrace();
  const explanation = useAnswer('explain', filters);
  const [overview] = rowsOf(sectionOf(summary, 'overview'));
  const [verdict] = rowsOf(sectionOf(explanation.value, 'verdict'));
  const advice = sectionOf(explanation.value, 'advice');
  const opening = summary.sections.find(({ key, shape }) => !key && shape === 'list');
  const section = (key: string) => sectionOf(summary, key);
  return (
    <>
      <OutOfMemory summary={summary} />
      <Warnings summary={summary} />
      {overview && (
        <Stats
          stats={statsOf(
            overview,
            rowsOf(section('observed'))[0],
            section('devices'),
            !!rows.counters && !rows.kernels,
            !!(filters.from_ns ?? filters.to_ns),
            ofHost,
          )}
        />
      )}
      {explanation.value ? (
        <>
          <Verdict explanation={explanation.value} hint={remark} />
          {(verdict?.text('bound') !== 'none' || !!advice?.rows.length) && (
            <Advice advice={advice} whole={verdict?.text('baseline') ?? ''} remark={remark} />
          )}
          <MemoryUse explanation={explanation.value} />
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
            ...(Math.max(rows.devices ?? 0, rowsOf(section('devices')).length) > 1
              ? ['device']
              : []),
            'total_ns',
            'share',
          ]}
          headings={{ share: 'Of its span' }}
          remark={remark}
          cells={{ cause: causeCell }}
          actions={(row) => <SpanLink row={row} start="longest_start_ns" length="longest_ns" />}
        />
        <Top
          title="Hottest lines"
          page="source"
          remark={ofCode}
          headings={{ share: 'Of the kernel' }}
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
          remark={ofHost}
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

function FilteredSummary({ onCommand }: { onCommand: (command: string) => void }) {
  const load = useAnswer('summary', useFilters().filters);
  const command = rowsOf(sectionOf(load.value, 'overview'))[0]?.text('command');
  useLayoutEffect(() => void (command && onCommand(command)), [command, onCommand]);
  return (
    <Loaded load={load} label="Reading the trace">
      {(summary) => <Body summary={summary} />}
    </Loaded>
  );
}

export function SummaryPage() {
  const [command, setCommand] = useState('');
  return (
    <Page
      title="Summary"
      subtitle={command && <code>{clipped(command)}</code>}
      actions={<FilterBar />}
    >
      {/* Its answers come one by one, and none of those for other filters may stay meanwhile. */}
      <FilteredSummary key={useFilters().key} onCommand={setCommand} />
    </Page>
  );
}
