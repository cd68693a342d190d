import { expect, test } from 'vitest';
import {
  boxesOf,
  buildTree,
  framesOf,
  matchingNs,
  nodeAt,
  pathTo,
  type Node,
} from '../../src/pages/flame/tree';

const root = buildTree(
  [
    { frames: ['main', 'load'], work: 'copy', ns: 20 },
    { frames: ['main', 'step', 'step'], work: 'gemm', ns: 79 },
    { frames: [], work: 'fill', ns: 1 },
  ],
  'all',
);

const drawn = (focus: Node) =>
  boxesOf(focus, 0.05).map(
    ({ node, depth, left, width }) => `${depth} ${node.name} ${left} ${width}`,
  );

test('the widest come first, and slivers are left out', () => {
  expect(drawn(root)).toEqual([
    '0 all 0 1',
    '1 main 0 0.99',
    '2 step 0 0.79',
    '2 load 0.79 0.2',
    '3 step 0 0.79',
    '3 copy 0.79 0.2',
    '4 gemm 0 0.79',
  ]);
});

test('a zoom survives a link, and fills the width', () => {
  const load = nodeAt(root, [0, 1]);
  expect(pathTo(load)).toEqual([0, 1]);
  expect(drawn(load)).toEqual(['0 all 0 1', '1 main 0 1', '2 load 0 1', '3 copy 0 1']);
});

test('a recursive match counts once', () => {
  expect(matchingNs(root, (name) => name === 'step')).toBe(79);
});

test('native frames are hidden under Python, and only there', () => {
  const stack = 'step (train.py:4);Module._call_impl (module.py:9);at::native::mm';
  expect(framesOf(stack, false)).toEqual(['step (train.py:4)']);
  expect(framesOf(stack, true)).toHaveLength(3);
  expect(framesOf('main (a.cu:3);launch', false)).toHaveLength(2);
});
