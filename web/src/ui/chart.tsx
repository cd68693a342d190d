import type { ComponentChildren } from 'preact';
import { useRef } from 'preact/hooks';
import { useSize } from './canvas';

export interface Axis {
  from: number;
  to: number;
  log?: boolean;
  ticks: number[];
  format: (value: number) => string;
  title?: string;
}

export type Scale = (value: number) => number;

function scaleOf({ from, to, log }: Axis, start: number, end: number): Scale {
  const straight = (value: number) => (log ? Math.log(value) : value);
  return (value) =>
    start +
    ((end - start) * (straight(value) - straight(from))) / (straight(to) - straight(from) || 1);
}

const LETTER_PIXELS = 6.4;

/** Axes and a grid that fill their box. `children` draws the data, given the two scales. */
export function Chart(props: {
  label: string;
  x: Axis;
  y: Axis;
  children: (x: Scale, y: Scale) => ComponentChildren;
}) {
  const box = useRef<HTMLDivElement>(null);
  const { width, height } = useSize(box);
  const widest = (axis: Axis) =>
    LETTER_PIXELS * Math.max(1, ...axis.ticks.map((tick) => axis.format(tick).length));
  const [left, right] = [widest(props.y) + (props.y.title ? 46 : 24), width - 24];
  const [top, bottom] = [12, height - (props.x.title ? 44 : 26)];
  const [x, y] = [scaleOf(props.x, left, right), scaleOf(props.y, bottom, top)];
  const stride = Math.ceil(
    (props.x.ticks.length * (widest(props.x) + 14)) / Math.max(1, right - left),
  );
  return (
    <div class="chart" ref={box}>
      {right > left && bottom > top && (
        <svg width={width} height={height} role="group" aria-label={props.label}>
          {props.y.ticks.map((tick) => (
            <g key={tick} transform={`translate(0 ${Math.round(y(tick)) + 0.5})`}>
              <line class="grid" x1={left} x2={right} />
              <text x={left - 8} dy="0.35em" text-anchor="end">
                {props.y.format(tick)}
              </text>
            </g>
          ))}
          {props.x.ticks
            .filter((_, index) => index % stride === 0)
            .map((tick) => (
              <g key={tick} transform={`translate(${Math.round(x(tick)) + 0.5} 0)`}>
                <line class="grid" y1={top} y2={bottom + 4} />
                <text y={bottom + 17} text-anchor="middle">
                  {props.x.format(tick)}
                </text>
              </g>
            ))}
          <text class="axis-title" x={(left + right) / 2} y={height - 8} text-anchor="middle">
            {props.x.title}
          </text>
          <text
            class="axis-title"
            transform={`translate(25 ${(top + bottom) / 2}) rotate(-90)`}
            text-anchor="middle"
          >
            {props.y.title}
          </text>
          {props.children(x, y)}
        </svg>
      )}
    </div>
  );
}
