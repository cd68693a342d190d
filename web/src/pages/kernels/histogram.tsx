import { useState } from 'preact/hooks';
import type { Histogram } from '../../api/types';
import { counted, exactDuration, formatCount, formatDuration } from '../../text/format';
import { Chart, type Axis } from '../../ui/chart';
import { Tooltip } from '../../ui/overlays';
import { decades, roundNumbers, roundStep } from '../../ui/round';

export function DurationHistogram({
  histogram,
  median,
}: {
  histogram: Histogram;
  median: number | null;
}) {
  const { edges_ns: edges, counts, scale } = histogram;
  const [hover, setHover] = useState<{ bin: number; x: number; y: number }>();
  if (histogram.count === 0)
    return <div class="table-empty">No launch of this kernel was timed.</div>;
  const log = scale === 'log';
  const edge = (index: number) => Math.max(log ? 1 : 0, edges[index] ?? 0);
  const [from, to] = [edge(0), edge(counts.length)];
  const step = roundStep(Math.max(1, Math.max(...counts) / 4));
  const top = Math.ceil(Math.max(...counts) / step) * step;
  const across: Axis = {
    from,
    to,
    log,
    format: exactDuration,
    ticks: log ? decades(from, to, to / from > 1000 ? [1] : [1, 2, 5]) : roundNumbers(from, to, 6),
  };
  const up: Axis = {
    from: 0,
    to: top,
    format: formatCount,
    ticks: roundNumbers(0, top, top / step),
  };
  return (
    <>
      <Chart
        label={`Durations of ${counted(histogram.count, 'launch', 'launches')}`}
        x={across}
        y={up}
      >
        {(x, y) => (
          <>
            {counts.map((count, bin) => {
              const box = {
                x: x(edge(bin)),
                width: Math.max(1, x(edge(bin + 1)) - x(edge(bin)) - 1),
              };
              // One slow launch among a million is what a reader looks for, so it stays visible.
              const height = count > 0 ? Math.max(2, y(0) - y(count)) : 0;
              return (
                <g
                  key={bin}
                  class="bin"
                  onPointerMove={(event) => setHover({ bin, x: event.clientX, y: event.clientY })}
                  onPointerLeave={() => setHover(undefined)}
                >
                  <rect {...box} y={y(top)} height={y(0) - y(top)} fill="transparent" />
                  <rect {...box} class="bar" y={y(0) - height} height={height} rx={1} />
                </g>
              );
            })}
            {median !== null && median >= from && median <= to && (
              <line class="marker" x1={x(median)} x2={x(median)} y1={y(top)} y2={y(0)} />
            )}
          </>
        )}
      </Chart>
      {hover && (
        <Tooltip x={hover.x} y={hover.y}>
          <strong>{counted(counts[hover.bin] ?? 0, 'launch', 'launches')}</strong>
          {formatDuration(edge(hover.bin))} to {formatDuration(edge(hover.bin + 1))}
        </Tooltip>
      )}
    </>
  );
}
