import type { TableLook } from '../table/data_table';
import type { TreeNode } from '../table/tree';
import { metricLabel } from '../text/metrics';
import { TreeCard } from '../trace/tree_card';
import type { LoadedView } from '../trace/view_card';
import { Loaded } from '../ui/states';

const IDENTITIES: Record<'metric' | 'name', [string]> = { metric: ['metric'], name: ['name'] };

/** Counters or series. Only the page knows their plain names, so it searches the table itself. */
export function MetricsCard(
  props: TableLook & {
    view: string;
    load: LoadedView;
    title: string;
    hint?: string;
    nameColumn: 'metric' | 'name';
  },
) {
  const label = ({ row }: TreeNode) => {
    const [words, name] = [metricLabel(row.text(props.nameColumn)), row.shown(props.nameColumn)];
    return (
      <>
        {words} {words !== name && <span class="faint">{name}</span>}
      </>
    );
  };
  return (
    <Loaded load={props.load}>
      {(table) => (
        <TreeCard {...props} table={table} identity={IDENTITIES[props.nameColumn]} label={label} />
      )}
    </Loaded>
  );
}
