import { describe, expect, test, vi } from 'vitest';
import { answerWith } from '../../src/api/client';
import { coverageOf } from '../../src/timeline/coverage';
import { Feed, gridFor } from '../../src/timeline/feed';
import { readingOf } from '../../src/timeline/series';
import {
  confined,
  LEAST_NS,
  lengthOf,
  parseSpan,
  showing,
  timeAt,
  zoomed,
} from '../../src/timeline/span';
import { ticksOf } from '../../src/timeline/ticks';
import { busyNs, randomRow, seeded, wholeTrace } from './seeded';

const DAY_NS = 86_400e9;
const labels = (...args: Parameters<typeof ticksOf>) =>
  ticksOf(...args).map(({ label }) => label.replaceAll('\u2009', ''));

describe('the view', () => {
  test('zooms around the pointer', () => {
    const view = { from: 1000, to: 5000 };
    expect(timeAt(zoomed(view, 0.25, 0.1), 0.25)).toBe(timeAt(view, 0.25));
  });

  test('stays within the trace, and never gets empty', () => {
    expect(confined({ from: -50, to: 50 }, 1000)).toEqual({ from: 0, to: 100 });
    expect(confined({ from: 500, to: 9000 }, 1000)).toEqual({ from: 0, to: 1000 });
    expect(lengthOf(confined({ from: 5, to: 5 }, 0))).toBe(LEAST_NS);
  });

  test('moves to an event only as much as it must', () => {
    const view = { from: 0, to: 1000 };
    expect(showing(view, { from: 100, to: 200 })).toBe(view);
    expect(showing(view, { from: 2000, to: 2100 })).toEqual({ from: 1550, to: 2550 });
    expect(lengthOf(showing(view, { from: 500, to: 502 }))).toBeLessThan(100);
  });

  test('a damaged link gives none', () => {
    for (const [from, to] of [
      ['a', '5'],
      ['5', '5'],
      ['', '5'],
      ['0', 'Infinity'],
    ])
      expect(parseSpan(from, to)).toBeNull();
  });
});

describe('the axis', () => {
  test('shows single nanoseconds a day into a trace', () => {
    expect(labels({ from: DAY_NS + 7, to: DAY_NS + 15 }, 1000, null).slice(0, 2)).toEqual([
      '86400.000000007 s',
      '86400.000000008 s',
    ]);
  });

  test('has no more digits than its step', () => {
    expect(labels({ from: 0, to: 2e6 }, 500, null)).toEqual([
      '0.0 ms',
      '0.5 ms',
      '1.0 ms',
      '1.5 ms',
      '2.0 ms',
    ]);
  });

  test('by the wall clock, has its ticks at round times of day', () => {
    const origin = BigInt(new Date(2030, 0, 1, 12, 34, 56).getTime()) * 1_000_000n + 999_999_993n;
    expect(labels({ from: 0, to: 20 }, 300, origin)).toEqual([
      '12:34:57.00000000',
      '12:34:57.00000001',
    ]);
  });
});

test('a pixel is as full as its time was busy', () => {
  for (let seed = 1; seed <= 50; seed++) {
    const random = seeded(seed);
    const row = randomRow(random, 200);
    const [from, pixelNs] = [random(5000), 1 + random(400)];
    const { share, name } = coverageOf(row, wholeTrace(row), { from, to: from + 64 * pixelNs }, 64);
    share.forEach((value, x) => {
      const busy = busyNs(row, from + x * pixelNs, from + (x + 1) * pixelNs);
      expect(value).toBeCloseTo(busy / pixelNs, 4);
      if (busy > 0) expect(name[x]).not.toBe(-1);
    });
  }
});

test('a series is averaged over time, and has no value where it breaks off', () => {
  const series = {
    id: 'power',
    buckets: null,
    points: { time_ns: [10, 40, 50], value: [1, 5, null] },
  };
  const grid = { from_ns: 0, to_ns: 100, buckets: 100 };
  expect(readingOf(series, grid, 10, 50)).toEqual({ mean: 2, min: 1, max: 5 });
  expect([readingOf(series, grid, 0, 10), readingOf(series, grid, 50, 60)]).toEqual([null, null]);
});

describe('requests', () => {
  test('cover the view, within the server’s limit, on a grid that a pan keeps', () => {
    const [a, b] = [0, 12_345].map((by) => gridFor({ from: 1e9 + by, to: 2e9 + by }, 7000));
    if (!a || !b) throw new Error('no grid');
    const step = (a.to_ns - a.from_ns) / a.buckets;
    expect([a.from_ns <= 1e9, a.to_ns >= 2e9, a.buckets <= 8192]).toEqual([true, true, true]);
    expect([a.from_ns % step, b.from_ns % step]).toEqual([0, 0]);
  });

  test('do not queue: after the one under way comes only the latest', async () => {
    const asked = vi.fn<Parameters<typeof answerWith>[0]>(() => ({}));
    answerWith(asked);
    const feed = new Feed('api/traces/{}/timeline');
    const need = (from: number) =>
      feed.need({
        view: { from, to: from + 1000 },
        width: 1000,
        tracks: ['s'],
        collapsed: [],
        revision: 1,
      });
    for (let from = 1000; from <= 50_000; from += 1000) need(from);
    await vi.waitUntil(() => !feed.busy.value, { timeout: 60_000 });
    need(50_010);
    expect(asked.mock.calls.map(([, query]) => query.from_ns)).toEqual([875, 49_875]);
  });
});
