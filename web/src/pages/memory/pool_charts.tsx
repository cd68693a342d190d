import { useState } from 'preact/hooks';
import type { SeriesData, Track, Viewport } from '../../api/timeline_types';
import { rowsOf } from '../../table/model';
import { counted, formatBytes } from '../../text/format';
import { inert } from '../../text/names';
import { readingOf } from '../../timeline/series';
import { useAnswer } from '../../trace/context';
import { useFilters } from '../../trace/filters';
import { ALL_ROWS, useView } from '../../trace/view_card';
import { Chart } from '../../ui/chart';
import { Button } from '../../ui/controls';
import { Card } from '../../ui/layout';
import { bytesAxis, timeAxis } from './axes';

const BUCKETS = 500;
const CHARTS_AT_ONCE = 8;
const OUTSIDE_LEDGER = /^(pinned|pageable|managed) memory$/;

const edgeOf = (data: Viewport, index: number) =>
  data.from_ns + (index * (data.to_ns - data.from_ns)) / BUCKETS;

/** The most that was allocated in each bucket, so that a brief peak is not averaged away. */
function mostBytes(series: SeriesData, data: Viewport): number[] {
  return Array.from(
    { length: BUCKETS },
    (_, index) => readingOf(series, data, edgeOf(data, index), edgeOf(data, index + 1))?.max ?? 0,
  );
}

function Allocated(props: { track: Track; bytes: number[]; most: number; data: Viewport }) {
  const { track, bytes, most, data } = props;
  const edge = (index: number) => edgeOf(data, index);
  return (
    <Chart
      label={`${inert(track.name)} over time`}
      x={timeAxis(data.from_ns, data.to_ns)}
      y={bytesAxis(most, 4)}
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

/**
 * The host's and managed memory, which the ledger leaves out: a chart for each such row of the view
 * `memory`, which has applied the filters.
 */
export function PoolCharts() {
  const [count, setCount] = useState(CHARTS_AT_ONCE);
  const { from_ns, to_ns } = useFilters().filters;
  const inSpan = !!(from_ns ?? to_ns);
  const { value, isFiltered, remark } = useView('memory', { limit: ALL_ROWS });
  const pools = rowsOf(value);
  // Pinned memory is the host's, so its track has no device.
  const passes = ({ process, device }: Track) =>
    pools.some(
      (row) =>
        row.cell('process') === process &&
        (row.text('memory') === 'pinned' ? null : row.cell('device')) === device,
    );
  const all = useAnswer('tracks', {}, 'revision').value;
  const chosen = (all?.tracks ?? []).filter(
    (track) =>
      track.source === 'memory' &&
      OUTSIDE_LEDGER.test(track.name) &&
      (!isFiltered || passes(track)),
  );
  const tracks = chosen.slice(0, count);
  const ids = tracks.map(({ id }) => id).join();
  const data = useAnswer(
    'timeline',
    ids ? { tracks: ids, buckets: BUCKETS, from_ns, to_ns, exact: inSpan } : null,
    'revision',
  ).value;
  if (!data) return null;
  return (
    <>
      <div class="columns pool-charts">
        {tracks.map((track) => {
          const series = data.tracks.find(({ id }) => id === track.id);
          if (!series || !('points' in series)) return null;
          const owner = inert(all?.groups.find(({ id }) => id === track.group)?.name ?? '');
          const bytes = mostBytes(series, data);
          const most = inSpan ? Math.max(...bytes) : (track.max ?? 0);
          const peak = `At most ${formatBytes(most)}, over the ${inSpan ? 'span' : 'whole trace'}`;
          return (
            <Card
              key={track.id}
              title={`${owner}: ${inert(track.name)}`}
              hint={remark ? `${peak}. ${remark}` : peak}
              flush
            >
              <Allocated track={track} bytes={bytes} most={most} data={data} />
            </Card>
          );
        })}
      </div>
      {chosen.length > count && (
        <div class="row soft">
          {count} of {counted(chosen.length, 'chart')}
          <Button onClick={() => setCount(count + CHARTS_AT_ONCE)}>Show more charts</Button>
        </div>
      )}
    </>
  );
}
