import { useMemo } from 'preact/hooks';
import { useParam } from '../../app/router';
import type { Row } from '../../table/model';
import type { TreeNode } from '../../table/tree';
import { clipped, shapesText } from '../../text/names';
import { FilterBar } from '../../trace/filters';
import { TreeCard } from '../../trace/tree_card';
import { ALL_ROWS, useView } from '../../trace/view_card';
import { Segmented } from '../../ui/controls';
import { Page } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { boundCell } from '../cells';
import { Absent, hasNames } from './absent';
import { byOperator } from './grouping';

const IDENTITY: [string] = ['name'];
const COLUMNS = [
  'name',
  'shapes',
  'dtype',
  'calls',
  'self_gpu_ns',
  'share',
  'peak_share',
  'bound',
  'flops',
  'bytes',
  'where',
];
const HEADINGS = { dtype: 'Type', self_gpu_ns: 'GPU time', peak_share: 'Of peak' };

const label = ({ row, parent }: TreeNode) => (
  <span class={parent ? 'clip faint' : 'clip'}>{clipped(row.text('name'))}</span>
);

function shapesCell(row: Row) {
  const shapes = row.text('shapes');
  if (shapes.startsWith('[')) return shapesText(shapes);
  return shapes ? <span class="faint">{row.shown('shapes')}</span> : null;
}

export function OperatorsPage() {
  const [by, setBy] = useParam('by', 'operator');
  const grouped = by !== 'shapes';
  const load = useView('operators', { limit: ALL_ROWS });
  const { value } = load;
  const table = useMemo(() => value && (grouped ? byOperator(value) : value), [value, grouped]);
  const actions = (
    <>
      <FilterBar />
      <Segmented
        label="A row for each"
        options={[
          ['operator', 'By operator'],
          ['shapes', 'By shapes'],
        ]}
        value={grouped ? 'operator' : 'shapes'}
        onChange={setBy}
      />
    </>
  );
  return (
    <Page title="Operators" layout="fill" actions={actions}>
      <Loaded load={load}>
        {() =>
          table && hasNames(table, '(no operator)') ? (
            <TreeCard
              view="operators"
              load={load}
              table={table}
              title="GPU time by operator"
              hint="The work that each launched itself, and how near it came to this GPU’s peak"
              class="operators"
              identity={IDENTITY}
              label={label}
              columns={COLUMNS}
              headings={HEADINGS}
              cells={{ shapes: shapesCell, bound: (row, text) => boundCell(row, text) || null }}
            />
          ) : (
            <Absent what="operators">
              This command records those of PyTorch and JAX, with their shapes. A trace from
              PyTorch’s profiler has them too.
            </Absent>
          )
        }
      </Loaded>
    </Page>
  );
}
