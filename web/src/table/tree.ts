/** A table whose rows come in tree order, each with its `depth`. */
import type { Table } from '../api/types';
import { compareCells, rowMatcher, rowsOf, type Row, type Sort } from './model';

export interface TreeNode {
  row: Row;
  /** Made from the names on its path, so that a link keeps it under another sorting or filter. */
  key: string;
  depth: number;
  parent?: TreeNode;
  children: TreeNode[];
}

function hashOf(text: string): string {
  let hash = 2166136261;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 16777619);
  return (hash >>> 0).toString(36);
}

/** All nodes, in the table's order. The `identity` columns tell a row from its siblings. */
export function nodesOf(table: Table, identity: string[]): TreeNode[] {
  const path: TreeNode[] = [];
  return rowsOf(table).map((row) => {
    path.length = Math.min(path.length, row.number('depth') ?? 0);
    const parent = path.at(-1);
    const key = hashOf([parent?.key, ...identity.map((name) => row.text(name))].join('\n'));
    const node = { row, key, depth: path.length, parent, children: [] };
    parent?.children.push(node);
    path.push(node);
    return node;
  });
}

/** The deepest level down to which all nodes together are at most `most`. */
export function levelThatFits(nodes: TreeNode[], most: number): number {
  const counts: number[] = [];
  for (const { depth } of nodes) counts[depth] = (counts[depth] ?? 0) + 1;
  let rows = 0;
  return Math.max(0, counts.filter((count) => (rows += count) <= most).length - 1);
}

/**
 * A search keeps the outermost nodes that have `text`, all below them, and the nodes that lead to
 * them.
 */
export function search(nodes: TreeNode[], text: string) {
  const [found, leading] = [new Set<TreeNode>(), new Set<TreeNode>()];
  const hasText = rowMatcher(text);
  for (const node of nodes) {
    const isBelowMatch = !!node.parent && found.has(node.parent);
    if (!isBelowMatch && !hasText(node.row.cells)) continue;
    found.add(node);
    if (isBelowMatch) continue;
    for (let above = node.parent; above && !leading.has(above); above = above.parent)
      leading.add(above);
  }
  return {
    keeps: (node: TreeNode) => found.has(node) || leading.has(node),
    leads: (node: TreeNode) => leading.has(node),
  };
}

/** The rows in sight. Sorting orders siblings, so the tree stays one. */
export function unfolded(
  nodes: TreeNode[],
  isOpen: (node: TreeNode) => boolean,
  sort: Sort | null,
  keeps: (node: TreeNode) => boolean = () => true,
): TreeNode[] {
  const lastFirst = (siblings: TreeNode[]) => {
    const kept = siblings.filter(keeps);
    if (sort)
      kept.sort((a, b) => compareCells(a.row.cell(sort.column), b.row.cell(sort.column), sort));
    return kept.reverse();
  };
  const shown: TreeNode[] = [];
  const waiting = lastFirst(nodes.filter(({ parent }) => !parent));
  for (let node; (node = waiting.pop());) {
    shown.push(node);
    if (isOpen(node)) for (const child of lastFirst(node.children)) waiting.push(child);
  }
  return shown;
}
