import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Table } from '../api/types';
import { setQuery, useParam } from '../app/router';
import { DataTable, type TableLook } from '../table/data_table';
import { parseSort, type Row } from '../table/model';
import { Pager } from '../table/table_card';
import { nodesOf, search, unfolded, type TreeNode } from '../table/tree';
import { formatCount } from '../text/format';
import { Button, SearchBox } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card } from '../ui/layout';
import { emptyLook, Notes, ViewCsv, type LoadedView } from './view_card';

const PAGE_ROWS = 200;

interface Props extends TableLook {
  view: string;
  load: LoadedView;
  /** The view's table, or one that is made from it. */
  table: Table;
  title: string;
  hint?: string;
  /** The first is the column that shows the tree. Together they tell a row from its siblings. */
  identity: [string, ...string[]];
  label: (node: TreeNode) => ComponentChildren;
  /** Gives the test for the nodes that are open until the user folds them. */
  openAtFirst?: (nodes: TreeNode[]) => (node: TreeNode) => boolean;
  class?: string;
}

/** A view as a tree that folds. The page holds all its rows, and shows a page of those in sight. */
export function TreeCard(props: Props) {
  const { view, load, table, identity, openAtFirst } = props;
  const [sort, setSort] = useParam(`${view}.sort`);
  const [text] = useParam(`${view}.match`);
  const [open] = useParam(`${view}.open`);
  // The keys of the nodes that are not as `open` and the search leave them.
  const [flips, setFlips] = useParam(`${view}.flip`);
  const change = (name: string, value: string) =>
    setQuery({ [`${view}.${name}`]: value, [`${view}.flip`]: null });

  const nodes = useMemo(() => nodesOf(table, identity), [table, identity]);
  const { shown, isOpen } = useMemo(() => {
    const found = text.trim() ? search(nodes, text) : undefined;
    const flipped = new Set(flips.split(','));
    const byDefault = found?.leads ?? openAtFirst?.(nodes) ?? (() => false);
    const isOpen = (node: TreeNode) =>
      (open ? open === 'all' : byDefault(node)) !== flipped.has(node.key);
    return { shown: unfolded(nodes, isOpen, parseSort(sort), found?.keeps), isOpen };
  }, [nodes, text, open, flips, sort, openAtFirst]);

  // Other rows start at their first page, but folding stays on its page.
  const which = [sort, text, open].join('\n');
  const [place, setPlace] = useState({ which, offset: 0 });
  const offset = place.which === which && place.offset < shown.length ? place.offset : 0;
  const { page, byCells } = useMemo(() => {
    const inPage = shown.slice(offset, offset + PAGE_ROWS);
    return {
      page: { ...table, rows: inPage.map(({ row }) => row.cells) },
      byCells: new Map(inPage.map((node) => [node.row.cells, node])),
    };
  }, [table, shown, offset]);

  const flip = ({ key }: TreeNode) => {
    const others = flips.split(',').filter((one) => one && one !== key);
    setFlips((flips.split(',').includes(key) ? others : [...others, key]).join(','));
  };
  const isTree = nodes.some(({ parent }) => parent);
  const treeCell = (row: Row) => {
    const node = byCells.get(row.cells);
    if (!node || !isTree) return node && props.label(node);
    const style = { '--depth': node.depth };
    return node.children.length > 0 ? (
      <button
        type="button"
        class="branch"
        style={style}
        aria-expanded={isOpen(node)}
        onClick={() => flip(node)}
      >
        <Icon name={isOpen(node) ? 'down' : 'right'} size={12} />
        {props.label(node)}
      </button>
    ) : (
      <span class="branch leaf" style={style}>
        {props.label(node)}
      </span>
    );
  };

  const actions = (
    <>
      {isTree && (
        <>
          <Button look="quiet" icon="plus" onClick={() => change('open', 'all')}>
            Expand all
          </Button>
          <Button look="quiet" icon="minus" onClick={() => change('open', 'none')}>
            Collapse all
          </Button>
        </>
      )}
      <SearchBox
        label="Filter by name"
        value={text}
        onInput={(value) => {
          change('match', value);
          change('open', '');
        }}
      />
      <ViewCsv view={view} query={load.asked} />
    </>
  );
  const { empty, notes } = emptyLook(load, text, props.empty);
  const whole = load.value;
  const cut =
    whole && whole.total !== whole.rows.length
      ? [`Only the first ${formatCount(whole.rows.length)} rows are shown. The CSV file has all.`]
      : [];
  return (
    <Card
      title={props.title}
      hint={load.remark || props.hint}
      actions={actions}
      flush
      class={`tree-card ${props.class ?? ''} ${load.busy ? 'refreshing' : ''}`}
    >
      <DataTable
        {...props}
        table={page}
        cells={{ ...props.cells, [identity[0]]: treeCell }}
        sort={sort}
        onSort={setSort}
        empty={empty}
      />
      <Notes notes={[...notes, ...cut]} />
      <Pager
        offset={offset}
        size={PAGE_ROWS}
        total={shown.length}
        onMove={(to) => setPlace({ which, offset: to })}
      />
    </Card>
  );
}
