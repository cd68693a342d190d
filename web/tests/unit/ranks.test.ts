import { describe, expect, test } from 'vitest';
import type { TraceEvent, Track } from '../../src/api/timeline_types';
import type { Cell, Column } from '../../src/api/types';
import { MapLayout } from '../../src/pages/ranks/draw_map';
import { gridOf, rankLabel, stepLabel } from '../../src/pages/ranks/rank_grid';
import { Row } from '../../src/table/model';
import { collectiveOf, withArrows, type Sight } from '../../src/timeline/collective';
import { namesRankOf, sampleOf, trackNamedIn } from '../../src/timeline/track_choice';
import { communicates } from '../../src/ui/colors';

const rowOf = (cells: Record<string, Cell>) =>
  new Row(
    Object.keys(cells).map((name) => ({ name, unit: 'plain' }) as Column),
    Object.values(cells),
  );

const trackOf = (id: string, more: Partial<Track>): Track => ({
  ...{ id, group: '', kind: 'stream', name: id, detail: '', events: 1, rows: 1 },
  ...{ rank: null, device: null, process: null, stream: null, thread: null, ...more },
});

describe('the map', () => {
  const gridFor = (ranks: number, steps: number, waitOf: (rank: number, step: number) => Cell) => {
    const rows = Array.from({ length: ranks * steps }, (_, at) => {
      const [rank, step] = [Math.floor(at / steps), (at % steps) + 1];
      return rowOf({ rank, step, wait_ns: waitOf(rank, step), process: rank, device: 0 });
    });
    return gridOf(rows, 'wait_ns', 128);
  };

  test('one slow rank of 1,024 is not averaged away', () => {
    const grid = gridFor(1024, 3, (rank) => (rank === 1021 ? 90 : 10));
    expect(grid).toMatchObject({ ranks: 1024, columns: 3, ranksInBand: 8, scale: [10, 90] });
    expect(grid.bands).toHaveLength(128);
    expect(grid.bands[127]?.cells.map(rankLabel)).toEqual(Array(3).fill('Rank 1021'));
    expect(grid.bands[127]?.first.cell('rank')).toBe(1016);
  });

  test('the rank that is named has the most in all, not in one step', () => {
    const { top } = gridFor(3, 4, (rank, step) =>
      rank === 0 && step === 1 ? 30 : rank === 1 ? 10 : 0,
    );
    expect([top?.row.cell('rank'), top?.band]).toEqual([1, 1]);
  });

  test('a slow first step does not set the scale', () => {
    expect(gridFor(2, 4, (rank, step) => (step === 1 ? 900 : 10 + rank)).scale).toEqual([10, 11]);
  });

  test('with no figures no rank is named, and equal figures have the full colour', () => {
    expect(gridFor(2, 2, () => null)).toMatchObject({ top: null, scale: [0, 0] });
    expect(gridFor(1, 5, () => 7)).toMatchObject({ ranks: 1, columns: 5, scale: [0, 7] });
  });

  test('a point in a cell leads back to that cell, and one on the labels to none', () => {
    const layout = new MapLayout(
      gridFor(300, 7, () => 1),
      901,
    );
    for (const place of [
      { band: 0, column: 0 },
      { band: 99, column: 6 },
    ]) {
      const [x, y, width, height] = layout.boxOf(place);
      expect(layout.placeAt({ x: x + width / 2, y: y + height / 2 })).toEqual(place);
    }
    expect(layout.rowAt(layout.placeAt({ x: 5, y: 100 }))).toBeUndefined();
  });

  test('labels', () => {
    expect(rankLabel(rowOf({ rank: null, process: 4 }))).toBe('Process 4');
    expect(stepLabel(rowOf({ step: 9, steps: 1 }))).toBe('Step 9');
    expect(stepLabel(rowOf({ step: 9, steps: 4 }))).toBe('Steps 9 to 12');
    expect(stepLabel(rowOf({ step: null, start_ns: 2_500_000 }))).toMatch(/^From 2\.50\sms$/);
  });
});

describe('a collective', () => {
  const tracks = [0, 1, 2].map((process) =>
    trackOf(`s${process}`, { process, device: 0, stream: 7 }),
  );
  const call = (process: number, start_ns: number, wait_ns: number, came_last = 0) =>
    rowOf({ process, device: 0, stream: 7, start_ns, end_ns: 100, wait_ns, came_last });
  const event: TraceEvent = {
    ...{ track: 's0', row: 1, nth: 0, start_ns: 40, end_ns: 100 },
    ...{ name: 'nccl', kind: 'kernel', open: false },
  };

  test('leads from the rank that came last to the others, by their waits', () => {
    const found = collectiveOf(
      [call(0, 40, 20), call(1, 60, 0, 1), call(2, 10, 50)],
      event,
      tracks,
    );
    expect(found?.own.event).toBe(event);
    expect(found?.source.event).toMatchObject({ track: 's1', start_ns: 60 });
    expect(found?.others.map((side) => side.event.track)).toEqual(['s2', 's0']);
  });

  test('leads from the first to begin if no rank waited', () => {
    const found = collectiveOf([call(0, 40, 0), call(1, 5, 0)], event, tracks);
    expect(found?.source.event.track).toBe('s1');
  });

  test('is not taken from the answer for another kernel of the stream', () => {
    expect(collectiveOf([call(0, 20, 5), call(1, 25, 0, 1)], event, tracks)).toBeNull();
  });

  test('has one arrow for all the ranks beyond an edge', () => {
    const sights: Sight[] = ['above', 'above', 'seen', 'seen', 'below', 'below'];
    const others = sights.map((sight) => ({ sight }));
    const drawn = (sight: Sight) => withArrows({ sight }, others).map((one) => one.sight);
    expect(drawn('seen')).toEqual(['seen', 'seen', 'above', 'below']);
    expect(drawn('above')).toEqual(['seen', 'seen', 'below']);
  });

  test('is looked for by the name of a kernel, not by its template arguments', () => {
    const names = ['ncclDevKernel_SendRecv', 'vllm::cross_device_reduce_1stage<half>'];
    const others = ['gemm', 'copy<ncclFloat>', 'small_gather', 'triton_fused_all_reduce_0'];
    expect([...names, ...others].filter(communicates)).toEqual(names);
  });
});

describe('among many tracks', () => {
  test('a sample spreads over all of them', () => {
    const tracks = Array.from({ length: 1024 }, (_, rank) => trackOf('', { rank }));
    expect(sampleOf(tracks, 4).map(({ rank }) => rank)).toEqual([0, 256, 512, 768]);
    expect(sampleOf(tracks.slice(0, 3), 4)).toHaveLength(3);
  });

  test('a link finds its process on a shared GPU, and among threads of one number', () => {
    const tracks = [
      trackOf('busy', { kind: 'busy', device: 0 }),
      ...[1, 2].map((process) => trackOf(`stream${process}`, { device: 0, process })),
      ...[1, 2].map((process) => trackOf(`calls${process}`, { kind: 'calls', thread: 9, process })),
    ];
    const named = (query: string) => trackNamedIn(new URLSearchParams(query), tracks)?.id;
    expect(named('device=0')).toBe('busy');
    expect(named('device=0&process=2')).toBe('stream2');
    expect(named('thread=9&process=2')).toBe('calls2');
    expect(named('device=5')).toBeUndefined();
  });

  test('a search names a rank by its whole number', () => {
    const texts = ['rank 70', ' Rank70 ', 'rank 7', 'rank 700', '70'];
    expect(texts.filter((text) => namesRankOf(text, trackOf('', { rank: 70 })))).toEqual(
      texts.slice(0, 2),
    );
  });
});
