import { useCallback, useState } from 'preact/hooks';
import type { Table } from '../../api/types';
import { setQuery, useParam, useRoute } from '../../app/router';
import { rowsOf, type Row } from '../../table/model';
import { useTrace } from '../../trace/context';
import { FilterBar } from '../../trace/filters';
import { ViewCard } from '../../trace/view_card';
import { Segmented } from '../../ui/controls';
import { Page } from '../../ui/layout';
import { kernelCell } from '../cells';
import { Uncollected } from '../view_pages';
import { KernelDetail } from './kernel_detail';
import { FirstLaunchLink, type KernelChoice } from './launch_links';

const views = [
  ['kernels', 'By name'],
  ['kernels-by-range', 'By range'],
  ['latency', 'Launch latency'],
] as const;

const hints: Partial<Record<string, string>> = {
  'kernels-by-range': 'A kernel appears under every range that holds it',
  latency: 'From the launch call to the start on the GPU',
};

const choiceOf = (row: Row, byRange: boolean): KernelChoice => ({
  name: row.text('name'),
  range: byRange ? row.text('range') : undefined,
});

/** The kernel that is shown below the table: the one that was picked, or the first. */
function subjectOf(
  query: URLSearchParams,
  rows: Row[],
  byRange: boolean,
): KernelChoice | undefined {
  const picked = query.get('kernel');
  if (picked && !byRange) return { name: picked };
  if (picked && (query.has('inside') || query.has('outside')))
    return { name: picked, range: query.get('inside') ?? '' };
  const row = rows.find((one) => !picked || one.text('name') === picked);
  if (!row) return picked ? { name: picked } : undefined;
  return choiceOf(row, byRange);
}

export function KernelsPage() {
  const { rows } = useTrace();
  const [by, setBy] = useParam('by', 'kernels');
  const { query } = useRoute();
  const [view, title] = views.find(([key]) => key === by) ?? views[0];
  const [shown, setShown] = useState<{ view: string; table: Table }>();
  const onTable = useCallback((table: Table) => setShown({ view, table }), [view]);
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
  const byRange = view === 'kernels-by-range';
  const subject = subjectOf(query, shown?.view === view ? rowsOf(shown.table) : [], byRange);
  const pick = (row: Row) =>
    setQuery({
      kernel: row.text('name'),
      inside: byRange && row.text('range'),
      outside: byRange && !row.text('range'),
    });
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
                'waited_ns',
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
        actions={(row) => <FirstLaunchLink {...choiceOf(row, byRange)} />}
        onTable={onTable}
        onPick={pick}
        isPicked={(row) =>
          row.text('name') === subject?.name && (!byRange || row.text('range') === subject.range)
        }
      />
      {subject && <KernelDetail key={JSON.stringify(subject)} {...subject} />}
    </Page>
  );
}
