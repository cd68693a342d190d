import type { SeriesData, Track } from '../api/timeline_types';
import { formatQuantity, isPercent } from '../text/format';
import type { Context } from '../ui/canvas';
import { workColors } from '../ui/colors';
import { fill } from '../ui/paint';
import { bucketAt, type Grid } from './coverage';
import type { Scene } from './scene';
import { firstWhere, timeAt } from './span';

export interface Reading {
  mean: number;
  min: number;
  max: number;
}

/** What a series held from one time up to another, or null if it had no value. */
export function readingOf(
  { points, buckets }: SeriesData,
  grid: Grid,
  from: number,
  to: number,
): Reading | null {
  if (buckets) {
    const at = bucketAt(grid, (from + to) / 2);
    const mean = buckets.mean[at];
    return mean == null
      ? null
      : { mean, min: buckets.min[at] ?? mean, max: buckets.max[at] ?? mean };
  }
  if (!points || from > grid.to_ns) return null;
  // This runs for each pixel of each frame, where destructuring would make garbage.
  let sum = 0;
  let time = 0;
  let min = Infinity;
  let max = -Infinity;
  const times = points.time_ns;
  for (
    let at = Math.max(0, firstWhere(times, (ns) => ns > from) - 1);
    (times[at] ?? Infinity) < to;
    at++
  ) {
    const value = points.value[at];
    if (value == null) continue;
    const held = Math.min(to, times[at + 1] ?? to) - Math.max(from, times[at] ?? from);
    sum += value * held;
    time += held;
    min = Math.min(min, value);
    max = Math.max(max, value);
  }
  return time > 0 ? { mean: sum / time, min, max } : null;
}

/** The scale is the same at any zoom, and starts at 0, so that heights can be compared. */
function scaleOf(track: Track): [low: number, high: number] {
  const low = Math.min(0, track.min ?? 0);
  const high = Math.max(
    track.max ?? 0,
    isPercent(track.unit) ? 100 : track.source === 'memory' ? 2 ** 20 : 0,
  );
  return [low, high > low ? high : low + 1];
}

export const scaleLabel = (track: Track) => formatQuantity(scaleOf(track)[1], track.unit);

const sourceColors: Partial<Record<string, string>> = {
  counters: '#8c9fe8',
  nvml: workColors.communication,
  memory: workColors.copy,
  cpu: '#93a3ba',
};

export function drawSeries(
  context: Context,
  scene: Scene,
  track: Track,
  series: SeriesData,
  y: number,
  height: number,
) {
  const { data, view, width } = scene;
  if (!data) return;
  const [low, high] = scaleOf(track);
  const pixels = (value: number) => Math.round(((value - low) / (high - low)) * (height - 1)) + 1;
  const color = sourceColors[track.source ?? ''] ?? workColors.kernel;
  const bottom = y + height;
  // Alike columns are drawn as one. A height of 0 stands for no value.
  let [left, runMean, runMax] = [0, 0, 0];
  for (let x = 0; x <= width; x++) {
    const reading =
      x < width && readingOf(series, data, timeAt(view, x / width), timeAt(view, (x + 1) / width));
    const mean = reading ? pixels(reading.mean) : 0;
    const max = reading ? pixels(reading.max) : 0;
    if (mean === runMean && max === runMax) continue;
    if (runMax > runMean)
      fill(context, color, left, bottom - runMax, x - left, runMax - runMean, 0.18);
    if (runMean > 0) {
      fill(context, color, left, bottom - runMean, x - left, runMean, 0.45);
      fill(context, color, left, bottom - runMean, x - left, 1);
    }
    left = x;
    runMean = mean;
    runMax = max;
  }
}
