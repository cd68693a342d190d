/** The pages that are nothing but some of `report`'s views. */
import type { ComponentChildren } from 'preact';
import { isOffline } from '../api/client';
import type { Row } from '../table/model';
import { useTrace } from '../trace/context';
import { FilterBar, useFilters } from '../trace/filters';
import { eventHref, traceHref } from '../trace/links';
import { ALL_ROWS, useView, ViewCard } from '../trace/view_card';
import { Badge } from '../ui/controls';
import type { IconName } from '../ui/icon';
import { Card, Page } from '../ui/layout';
import { EmptyState } from '../ui/states';
import { causeCell, findOnTimeline, quantityCells, SpanLink, TimelineLink } from './cells';
import { MetricsCard } from './metrics_card';

/** A page for data that the trace does not have, with the command that collects it. */
export function Uncollected(props: {
  page: string;
  title: string;
  icon?: IconName;
  command: string;
  children: ComponentChildren;
}) {
  return (
    <Page title={props.page}>
      <Card flush class="roomy">
        <EmptyState title={props.title} icon={props.icon} command={props.command}>
          {props.children}
        </EmptyState>
      </Card>
    </Page>
  );
}

export function CallsPage() {
  if (!useTrace().rows.api_calls) {
    return (
      <Uncollected
        page="API calls"
        title="No API calls were recorded"
        command="warpglass trace --api default -- COMMAND"
      >
        This command records the calls that launch, copy, allocate and wait. With{' '}
        <code>--api all</code> it records every call.
      </Uncollected>
    );
  }
  return (
    <Page title="API calls" actions={<FilterBar />}>
      <ViewCard
        view="api"
        bars={['total_ns']}
        title="Functions"
        hint="Host time. A driver call inside a runtime call has its own row, so totals overlap."
        columns={[
          'name',
          'api',
          'calls',
          'total_ns',
          'mean_ns',
          'median_ns',
          'min_ns',
          'max_ns',
          'unfinished',
        ]}
        searchable
        actions={findOnTimeline}
      />
    </Page>
  );
}

export function RangesPage() {
  const { id, rows } = useTrace();
  // A row under a filter by range is of the ranges inside that one, so its link keeps both.
  const filter = useFilters().filters.range ? 'in_range' : 'range';
  const rangeLinks = (row: Row) => (
    <>
      {!!row.number('kernels') && !isOffline() && (
        <a class="button quiet" href={traceHref(id, 'kernels', { [filter]: row.text('name') })}>
          Kernels
        </a>
      )}
      {findOnTimeline(row)}
    </>
  );
  return (
    <Page title="Ranges and steps" actions={<FilterBar />}>
      {rows.ranges ? (
        <ViewCard
          view="ranges"
          bars={['total_ns', 'gpu_ns']}
          title="Ranges"
          hint="Host time, and the GPU time of the work launched inside"
          pageRows={15}
          searchable
          actions={rangeLinks}
        />
      ) : (
        <Card flush>
          <EmptyState title="No ranges were recorded" command="warpglass trace -- python train.py">
            This command records PyTorch’s operators. Ranges that a program names with NVTX or the
            Warpglass SDK are always recorded.
          </EmptyState>
        </Card>
      )}
      <ViewCard
        view="steps"
        bars={['duration_ns']}
        title="Steps"
        hint="The work that repeats"
        pageRows={15}
        empty="No repeating step was found."
        cells={{ slow: (row) => (row.cell('slow') ? <Badge tone="warning">slow</Badge> : '') }}
        actions={(row) => <SpanLink row={row} start="start_ns" length="duration_ns" />}
      />
      {!!rows.marks && (
        <ViewCard
          view="marks"
          title="Marks"
          pageRows={15}
          searchable
          actions={(row) => (
            <TimelineLink
              href={eventHref(id, 'mark', row.number('time_ns') ?? 0, null, {
                name: row.text('name'),
              })}
            />
          )}
        />
      )}
    </Page>
  );
}

function SampledSeries() {
  return (
    <MetricsCard
      view="samples"
      load={useView('samples', { limit: ALL_ROWS })}
      title="Sampled series"
      nameColumn="name"
      columns={[
        'name',
        'source',
        'device',
        'process',
        'thread_name',
        'count',
        'min',
        'mean',
        'max',
        'last',
      ]}
      cells={quantityCells('min', 'mean', 'max', 'last')}
    />
  );
}

export function DevicesPage() {
  const { rows } = useTrace();
  const none = 'No GPU work was recorded.';
  return (
    <Page title="Devices" actions={<FilterBar />}>
      <ViewCard
        view="devices"
        title="GPUs"
        hint="The span runs from a GPU’s first work to its last"
        columns={[
          'device',
          'name',
          'memory_bytes',
          'sm_count',
          'compute_capability',
          'driver',
          'kernels',
          'copies',
          'memsets',
          'graphs',
          'untimed',
          'busy_ns',
          'span_ns',
          'busy_share',
        ]}
        headings={{ busy_share: 'Of its span' }}
        empty={none}
      />
      <ViewCard
        view="idle"
        sortAtFirst="total_ns:desc"
        title="Idle time"
        hint="Between the first work and the last, by cause"
        headings={{ share: 'Of its span' }}
        pageRows={10}
        empty="No GPU was idle."
        cells={{ cause: causeCell }}
        actions={(row) => <SpanLink row={row} start="longest_start_ns" length="longest_ns" />}
      />
      <ViewCard
        view="streams"
        title="Streams"
        headings={{ busy_share: 'Of its span' }}
        pageRows={10}
        empty={none}
      />
      <ViewCard
        view="queues"
        title="Queues"
        hint="Work that was launched and had not started"
        pageRows={10}
        empty={none}
      />
      <ViewCard
        view="overlap"
        title="Overlap"
        hint="Exposed time has no compute beside it"
        empty={none}
      />
      <ViewCard view="processes" title="Processes" pageRows={10} />
      {!!rows.samples && <SampledSeries />}
    </Page>
  );
}
