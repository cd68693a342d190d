import type { SeriesBuckets, SeriesData } from '../api/timeline_types';
import { bucketAt, edgeOf, type Grid } from '../timeline/coverage';
import { readingOf, type Reading } from '../timeline/series';
import { firstWhere } from '../timeline/span';

/** Of a thinned series, from the buckets that touch the span. A brief peak stays in `max`. */
function reread(buckets: SeriesBuckets, whole: Grid, from: number, to: number): Reading | null {
  const reading = { mean: 0, min: Infinity, max: -Infinity };
  let time = 0;
  for (let at = Math.max(0, bucketAt(whole, from)); at < whole.buckets; at++) {
    if (edgeOf(whole, at) >= to) break;
    const held = Math.min(to, edgeOf(whole, at + 1)) - Math.max(from, edgeOf(whole, at));
    const mean = buckets.mean[at];
    if (mean == null || held <= 0) continue;
    time += held;
    reading.mean += mean * held;
    reading.min = Math.min(reading.min, buckets.min[at] ?? mean);
    reading.max = Math.max(reading.max, buckets.max[at] ?? mean);
  }
  return time > 0 ? { ...reading, mean: reading.mean / time } : null;
}

/** A viewport's part of a series: its points, or buckets if there are more points than those. */
export function cutSeries(series: SeriesData, whole: Grid, grid: Grid): SeriesData {
  const { id, points, buckets } = series;
  if (points) {
    const first = Math.max(0, firstWhere(points.time_ns, (ns) => ns > grid.from_ns) - 1);
    const last = firstWhere(points.time_ns, (ns) => ns >= grid.to_ns);
    if (last - first <= grid.buckets) {
      const [time_ns, value] = [points.time_ns.slice(first, last), points.value.slice(first, last)];
      return { id, points: { time_ns, value }, buckets: null };
    }
  }
  const readings = Array.from({ length: grid.buckets }, (_, at) => {
    const [from, to] = [edgeOf(grid, at), Math.min(edgeOf(grid, at + 1), whole.to_ns)];
    return buckets ? reread(buckets, whole, from, to) : readingOf(series, whole, from, to);
  });
  const column = (name: keyof Reading) => readings.map((reading) => reading?.[name] ?? null);
  return {
    id,
    points: null,
    buckets: { blurred: false, min: column('min'), max: column('max'), mean: column('mean') },
  };
}
