import { useState } from 'preact/hooks';
import type { Table } from '../../api/types';
import { setQuery, useParam } from '../../app/router';
import { rowsOf, type Row } from '../../table/model';
import { clipped, tidyName } from '../../text/names';
import { useAnswer, useTrace } from '../../trace/context';
import { FilterBar, useFilters } from '../../trace/filters';
import { eventHref, traceHref } from '../../trace/links';
import { useView, ViewCard } from '../../trace/view_card';
import { CopyButton, Segmented } from '../../ui/controls';
import { Icon } from '../../ui/icon';
import { Card, Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { findOnTimeline, kernelCell, TimelineLink } from '../cells';
import { Uncollected } from '../view_pages';
import { DurationHistogram } from './histogram';

const views = [
  ['kernels', 'By name'],
  ['kernels-by-range', 'By range'],
  ['latency', 'Launch latency'],
] as const;

const hints: Partial<Record<string, string>> = {
  'kernels-by-range': 'A kernel appears under every range that holds it',
  latency: 'From the launch call to the start on the GPU',
};

function Kernel({ name, known }: { name: string; known: Row | undefined }) {
  const { id, rows } = useTrace();
  const [own] = rowsOf(useView('kernels', known ? null : { name }).value);
  const totals = known ?? own;
  const histogram = useAnswer('histogram', { ...useFilters().filters, name });
  const launchLink = (row: Row) => {
    const start = row.number('start_ns');
    return (
      start !== null && <TimelineLink href={eventHref(id, 'kernel', start, row.number('end_ns'))} />
    );
  };
  return (
    <>
      <div class="row kernel-name">
        <h2 class="clip" title={clipped(name, 1000)}>
          {tidyName(name)}
        </h2>
        <CopyButton text={name} label="Copy the full name" />
        <span class="grow" />
        {(!!rows.counters || !!rows.samples) && (
          <a class="button quiet" href={traceHref(id, 'counters', { kernel: name })}>
            <Icon name="chart" /> Counters
          </a>
        )}
        {!!rows.inspections && (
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
            {(bins) => (
              <DurationHistogram histogram={bins} median={totals?.number('median_ns') ?? null} />
            )}
          </Loaded>
        </Card>
        <ViewCard
          view="launches"
          title="Launches"
          query={{ name }}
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
          actions={launchLink}
        />
      </div>
    </>
  );
}

export function KernelsPage() {
  const { rows } = useTrace();
  const [by, setBy] = useParam('by', 'kernels');
  const [picked] = useParam('kernel');
  const [table, setTable] = useState<Table>();
  if (!rows.kernels) {
    return (
      <Uncollected
        page="Kernels"
        title="No kernels were recorded"
        command="warpglass trace -- COMMAND"
      >
        This command records every kernel that a program launches through CUDA or OpenCL.
      </Uncollected>
    );
  }
  const [view, title] = views.find(([key]) => key === by) ?? views[0];
  const name = picked || rowsOf(table)[0]?.text('name');
  const known =
    view === 'kernels' && table?.columns.some((column) => column.name === 'stddev_ns')
      ? rowsOf(table).find((row) => row.text('name') === name)
      : undefined;
  return (
    <Page
      title="Kernels"
      layout="fill"
      actions={
        <>
          <FilterBar />
          <Segmented label="Rows" options={views} value={view} onChange={setBy} />
        </>
      }
    >
      <ViewCard
        key={view}
        view={view}
        title={title}
        hint={hints[view]}
        class="kernel-table"
        columns={
          view === 'kernels'
            ? [
                'name',
                'calls',
                'untimed',
                'total_ns',
                'share',
                'mean_ns',
                'median_ns',
                'min_ns',
                'max_ns',
                'stddev_ns',
              ]
            : undefined
        }

        pageRows={200}
        searchable
        cells={{ name: kernelCell }}
        actions={findOnTimeline}
        onTable={setTable}
        onPick={(row) => setQuery({ kernel: row.text('name') })}
        isPicked={(row) => row.text('name') === name}
      />
      {name && <Kernel key={name} name={name} known={known} />}
    </Page>
  );
}
