import type { SeriesData, Track, Viewport } from '../api/timeline_types';
import { exactDuration, formatBytes } from '../text/format';
import { inert } from '../text/names';
import { readingOf } from '../timeline/series';
import { useAnswer } from '../trace/context';
import { Chart } from '../ui/chart';
import { Card } from '../ui/layout';

import { roundNumbers } from '../ui/round';

const BUCKETS = 500;
const MOST_CHARTS = 8;

/** The most that was allocated in each bucket, so that a brief peak is not averaged away. */
function Allocated({ track, series, data }: { track: Track; series: SeriesData; data: Viewport }) {
  const edge = (index: number) => data.from_ns + (index * (data.to_ns - data.from_ns)) / BUCKETS;
  const bytes = Array.from(
    { length: BUCKETS },
    (_, index) => readingOf(series, data, edge(index), edge(index + 1))?.max ?? 0,
  );
  const step = 2 ** Math.ceil(Math.log2(Math.max(4, track.max ?? 0) / 4));
  const steps = Math.ceil(Math.max(1, track.max ?? 0) / step);
  return (
    <Chart
      label={`${inert(track.name)} over time`}
      x={{
        from: data.from_ns,
        to: data.to_ns,
        ticks: roundNumbers(data.from_ns, data.to_ns, 8),
        format: exactDuration,
      }}
      y={{
        from: 0,
        to: steps * step,
        ticks: Array.from({ length: steps + 1 }, (_, index) => index * step),
        format: (size) => formatBytes(size).replace('.00', ''),
      }}
    >
      {(x, y) => {
        const stairs = bytes.map((size, index) => `V${y(size)}H${x(edge(index + 1))}`);
        const outline = `M${x(edge(0))} ${y(0)}${stairs.join('')}`;
        return (
          <>
            <path class="area" d={`${outline}V${y(0)}z`} />
            <path class="outline" d={outline} />
          </>
        );
      }}
    </Chart>
  );
}

export function MemoryCharts() {
  const all = useAnswer('tracks', {}, 'revision').value;
  const tracks = (all?.tracks ?? [])
    .filter(({ source }) => source === 'memory')
    .slice(0, MOST_CHARTS);
  const ids = tracks.map(({ id }) => id).join();
  const data = useAnswer(
    'timeline',
    ids ? { tracks: ids, buckets: BUCKETS } : null,
    'revision',
  ).value;
  if (!data) return null;
  return (
    <div class="columns memory-charts">
      {tracks.map((track) => {
        const series = data.tracks.find(({ id }) => id === track.id);
        const owner = inert(all?.groups.find(({ id }) => id === track.group)?.name ?? '');
        return (
          <Card
            key={track.id}
            title={`${owner}: ${inert(track.name)}`}
            hint={`At most ${formatBytes(track.max ?? 0)}, over the whole trace`}
            flush
          >
            {series && 'points' in series && (
              <Allocated track={track} series={series} data={data} />
            )}
          </Card>
        );
      })}
    </div>
  );
}
