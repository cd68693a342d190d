export interface Node {
  name: string;
  totalNs: number;
  /** Whether it is GPU work, and no frame of the host. */
  isWork: boolean;
  parent: Node | null;
  children: Map<string, Node>;
}

export interface Sample {
  /** Outermost first. */
  frames: string[];
  work?: string;
  ns: number;
}

export function buildTree(samples: Sample[], rootName: string): Node {
  const root: Node = {
    name: rootName,
    totalNs: 0,
    isWork: false,
    parent: null,
    children: new Map(),
  };
  for (const { frames, work, ns } of samples) {
    let node = root;
    root.totalNs += ns;
    for (const [depth, name] of (work ? [...frames, work] : frames).entries()) {
      const child = node.children.get(name) ?? {
        name,
        totalNs: 0,
        isWork: depth === frames.length,
        parent: node,
        children: new Map<string, Node>(),
      };
      node.children.set(name, child);
      child.totalNs += ns;
      node = child;
    }
  }
  return root;
}

/** Largest first. Their places in this order are what a link holds. */
export const childrenOf = (node: Node) =>
  [...node.children.values()].sort((a, b) => b.totalNs - a.totalNs);

export function pathTo(node: Node): number[] {
  const path = [];
  for (let at = node; at.parent; at = at.parent) path.unshift(childrenOf(at.parent).indexOf(at));
  return path;
}

export function nodeAt(root: Node, path: number[]): Node {
  return path.reduce((node, index) => childrenOf(node)[index] ?? node, root);
}

export interface Box {
  node: Node;
  depth: number;
  /** As shares of the graph's width. */
  left: number;
  width: number;
}

/** `focus` and its callers fill the width. Boxes narrower than `least` are left out. */
export function boxesOf(focus: Node, least: number): Box[] {
  const callers: Node[] = [];
  for (let at: Node | null = focus; at; at = at.parent) callers.unshift(at);
  const boxes = callers.map((node, depth) => ({ node, depth, left: 0, width: 1 }));
  for (let next = boxes.length - 1, box; (box = boxes[next]); next++) {
    let { left } = box;
    for (const node of childrenOf(box.node)) {
      const width = node.totalNs / focus.totalNs;
      if (!(width >= least)) break;
      boxes.push({ node, depth: box.depth + 1, left, width });
      left += width;
    }
  }
  return boxes;
}

/** The time under names that match, each nanosecond counted once. */
export function matchingNs(root: Node, matches: (name: string) => boolean): number {
  let total = 0;
  const open = [...root.children.values()];
  for (let node; (node = open.pop());) {
    if (matches(node.name)) total += node.totalNs;
    else for (const child of node.children.values()) open.push(child);
  }
  return total;
}

export const isPython = (frame: string) => /\.py[:(]/.test(frame);

/**
 * The frames of a folded stack. Unless `all` are wanted, one from Python loses its native frames
 * and those through which PyTorch calls a module: dozens, the same under every operator.
 */
export function framesOf(stack: string, all: boolean): string[] {
  // PyTorch numbers its steps, which would give each a tower of its own.
  const frames = stack
    .replace(/ProfilerStep#\d+/, 'ProfilerStep')
    .split(';')
    .filter(Boolean);
  if (all || !frames.some((frame) => /\.py:\d+\)$/.test(frame))) return frames;
  return frames.filter(
    (frame) => isPython(frame) && !/^Module\.(_wrapped)?_call_impl /.test(frame),
  );
}
