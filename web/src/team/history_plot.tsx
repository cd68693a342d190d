import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { counted, formatDate, formatDuration } from '../text/format';
import { inert } from '../text/names';
import { traceHref } from '../trace/links';
import { Tooltip } from '../ui/overlays';
import type { KernelRun } from './types';

export type Measure = 'median_ns' | 'mean_ns' | 'total_ns';

const HEIGHT = 260;
const MARGIN = { left: 76, right: 16, top: 12, bottom: 28 };

/** Round values from 0 to at least `most`. */
function levels(most: number): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / 5)));
  const step = power * ([1, 2, 5].find((factor) => 5 * factor * power >= most) ?? 10);
  return Array.from({ length: Math.max(1, Math.ceil(most / step)) + 1 }, (_, i) => i * step);
}

/** Runs are evenly spaced, in order of their dates: they come in bursts, which would overlap. */
export function HistoryPlot({ runs, measure }: { runs: KernelRun[]; measure: Measure }) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(600);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(box.current?.clientWidth ?? 600));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  const [hover, setHover] = useState<{ run: KernelRun; x: number; y: number }>();

  const ticks = levels(Math.max(...runs.map((run) => run[measure])));
  const slot = (width - MARGIN.left - MARGIN.right) / runs.length;
  const floor = HEIGHT - MARGIN.bottom;
  const x = (index: number) => MARGIN.left + (index + 0.5) * slot;
  const y = (ns: number) => floor - (ns / (ticks.at(-1) ?? 1)) * (floor - MARGIN.top);
  const labelEvery = Math.ceil(140 / slot);
  return (
    <div class="history-plot" ref={box} onPointerLeave={() => setHover(undefined)}>
      <svg width={width} height={HEIGHT} role="group" aria-label="The kernel's time in each run">
        {ticks.map((ns) => (
          <g key={ns}>
            <line x1={MARGIN.left} x2={width - MARGIN.right} y1={y(ns)} y2={y(ns)} />
            <text x={MARGIN.left - 8} y={y(ns) + 4} text-anchor="end">
              {ns === 0 ? '0' : formatDuration(ns).replace(/\.?0+ (?=[µms])/, ' ')}
            </text>
          </g>
        ))}
        <polyline points={runs.map((run, i) => `${x(i)},${y(run[measure])}`).join(' ')} />
        {runs.map((run, i) => (
          <a
            key={run.id}
            href={traceHref(run.id, 'kernels')}
            tabIndex={-1}
            aria-label={`${inert(run.name)}: ${formatDuration(run[measure])}`}
            onPointerMove={(event) => setHover({ run, x: event.clientX, y: event.clientY })}
          >
            <rect x={x(i) - slot / 2} width={slot} y={MARGIN.top} height={floor - MARGIN.top} />
            <circle cx={x(i)} cy={y(run[measure])} r={Math.min(4, Math.max(1.5, slot / 2))} />
            {i % labelEvery === 0 && x(i) < width - 52 && (
              <text x={x(i)} y={HEIGHT - 8} text-anchor="middle">
                {formatDate(run.recorded_ms)}
              </text>
            )}
          </a>
        ))}
      </svg>
      {hover && (
        <Tooltip x={hover.x} y={hover.y}>
          <strong>{inert(hover.run.name)}</strong>
          {formatDuration(hover.run[measure])}, {counted(hover.run.calls, 'launch', 'launches')}
          <div class="soft">
            {[formatDate(hover.run.recorded_ms), ...hover.run.gpus.map(inert)].join(', ')}
          </div>
        </Tooltip>
      )}
    </div>
  );
}
