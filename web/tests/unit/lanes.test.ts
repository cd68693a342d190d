import { expect, test } from 'vitest';
import type { Track, Tracks } from '../../src/api/timeline_types';
import { AXIS_HEIGHT, layOut, Screen } from '../../src/timeline/lanes';

const track = (
  id: string,
  group: string,
  kind: Track['kind'],
  more: Partial<Track> = {},
): Track => ({
  ...{ id, group, kind, name: id, detail: '', events: 1, rows: 1 },
  ...{ rank: null, device: null, process: null, stream: null, thread: null, ...more },
});

const tracks: Tracks = {
  ...{ revision: 1, pending: [], duration_ns: 100, losses: [], capture_off: [], notes: [] },
  groups: [
    { id: 'gpu', kind: 'device', name: 'GPU 0', detail: '' },
    { id: 'host', kind: 'process', name: 'python', detail: '' },
  ],
  tracks: [
    track('busy', 'gpu', 'busy'),
    track('stream', 'gpu', 'stream'),
    track('power', 'gpu', 'series', { source: 'nvml' }),
    track('ranges', 'host', 'ranges', { rows: 10 }),
    track('calls', 'host', 'calls'),
  ],
};

const keys = (toggled: string[], pinned: string[] = []) =>
  layOut(tracks, { toggled, pinned }).lanes.map(({ key }) => key);

test('groups and sections fold', () => {
  expect(keys([])).toEqual(['gpu', 'stream', 'gpu.nvml', 'host', 'ranges', 'calls']);
  expect(keys(['gpu.nvml', 'host'])).toEqual(['gpu', 'stream', 'gpu.nvml', 'power', 'host']);
});

test('a pinned track comes first, even from a folded group, and unknown pins are ignored', () => {
  expect(keys(['host'], ['calls', 'gone', 'calls'])).toEqual([
    'calls',
    'gpu',
    'stream',
    'gpu.nvml',
    'host',
  ]);
});

test('a pinned track stays in place, and hides what scrolls under it', () => {
  const layout = layOut(tracks, { toggled: [], pinned: ['calls'] });
  for (const scroll of [0, 100])
    expect(new Screen(layout, scroll, 200).rowAt(AXIS_HEIGHT + 5)?.lane.key).toBe('calls');
});

test('any row can be scrolled to, and is then found at its place', () => {
  const layout = layOut(tracks, { toggled: [], pinned: [] });
  const start = new Screen(layout, 0, 150);
  const lane = start.laneOf('ranges');
  if (!lane) throw new Error('no lane');
  for (let row = 0; row < 10; row++) {
    const screen = new Screen(layout, start.scrollTo(lane, row), 150);
    expect(screen.rowY(lane, row) + lane.rowHeight).toBeLessThanOrEqual(150);
    expect(screen.rowAt(screen.rowY(lane, row) + 1)).toEqual({ lane, row });
  }
});

test('threads that launch nothing are folded away at the end', () => {
  const use = (thread: number) =>
    track(`use${thread}`, 'host', 'series', { source: 'cpu', thread });
  const host = {
    ...tracks,
    tracks: [use(1), use(2), track('calls', 'host', 'calls', { thread: 2 })],
  };
  const { lanes } = layOut(host, { toggled: [], pinned: [] });
  expect(lanes.map(({ key }) => key)).toEqual(['gpu', 'host', 'use2', 'calls', 'host.others']);
});
