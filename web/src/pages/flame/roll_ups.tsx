/** The flame graph's call paths as tables: added up by function, or as a tree. */
import type { Row } from '../../table/model';
import type { TreeNode } from '../../table/tree';
import { clipped, placeOf, tidyName } from '../../text/names';
import { NothingPasses } from '../../trace/filters';
import { TreeCard } from '../../trace/tree_card';
import { ALL_ROWS, useView, ViewCard, type LoadedView } from '../../trace/view_card';
import { Card } from '../../ui/layout';
import { EmptyState, Loaded } from '../../ui/states';

const IDENTITY: [string, ...string[]] = ['function', 'file', 'process', 'thread'];
const COLUMNS = ['function', 'total_ns', 'share', 'self_ns', 'blocked_ns', 'file', 'thread'];
const CELLS = { file: (row: Row) => placeOf(row.text('file'), null) || null };
const OPEN_SHARE = 0.1;

export function NoStacks({ load }: { load: LoadedView }) {
  // The view says so itself if the whole trace has none.
  const wereRecorded = !load.value?.notes.some((note) => /^this trace has no [^,]*\./.test(note));
  if (load.isFiltered && wereRecorded) return <NothingPasses what="call paths" />;
  return (
    <EmptyState
      title="No call stacks were recorded"
      icon="layers"
      command="warpglass trace -- COMMAND"
    >
      This command records the Python and native stack of each launch, and samples the host’s
      threads.
    </EmptyState>
  );
}

export function ByFunction({ ofGpu }: { ofGpu: boolean }) {
  return (
    <ViewCard
      view={ofGpu ? 'stacks-by-function' : 'cpu-by-function'}
      title={ofGpu ? 'GPU time by function' : 'Host time by function'}
      hint="Total includes the functions that it calls"
      class="roll-up"
      columns={COLUMNS}
      cells={CELLS}
      searchable
      empty="No call stacks were recorded."
    />
  );
}

/** Opens the paths that take much time, but not those of threads that only wait. */
function openAtFirst(nodes: TreeNode[]) {
  const busy = ({ row }: TreeNode) =>
    (row.number('total_ns') ?? 0) - (row.number('blocked_ns') ?? 0);
  const most = nodes.reduce((ns, node) => Math.max(ns, busy(node)), 1);
  return (node: TreeNode) => busy(node) >= OPEN_SHARE * most;
}

const label = ({ row }: TreeNode) => clipped(tidyName(row.text('function')), 100);

export function CallTree({ ofGpu }: { ofGpu: boolean }) {
  const view = ofGpu ? 'stacks-tree' : 'cpu-tree';
  const load = useView(view, { limit: ALL_ROWS });
  return (
    <Loaded load={load}>
      {(table) =>
        table.rows.length > 0 ? (
          <TreeCard
            view={view}
            load={load}
            table={table}
            title={ofGpu ? 'GPU time by caller' : 'Host time by caller'}
            hint="Each function below the one that called it"
            class="roll-up call-tree"
            identity={IDENTITY}
            label={label}
            openAtFirst={openAtFirst}
            columns={COLUMNS}
            cells={CELLS}
          />
        ) : (
          <Card flush class="roomy">
            <NoStacks load={load} />
          </Card>
        )
      }
    </Loaded>
  );
}
