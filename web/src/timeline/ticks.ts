import { formatClock, inThrees } from '../text/format';
import { roundStep } from '../ui/round';
import { lengthOf, type Span } from './span';

export interface Tick {
  time: number;
  label: string;
}

const CLOCK_STEPS_NS = [10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600].map(
  (seconds) => seconds * 1e9,
);

/** The digits after the point of `rest`, a part of 10^`digits`, down to those that `step` moves. */
function fraction(rest: number, digits: number, step: number): string {
  const shown = digits - Math.floor(Math.log10(step));
  return shown > 0 ? `.${inThrees(String(rest).padStart(digits, '0').slice(0, shown))}` : '';
}

function elapsedLabel(time: number, step: number, end: number): string {
  const digits = end > 1e9 ? 9 : end > 1e6 ? 6 : end > 1e3 ? 3 : 0;
  const unit = 10 ** digits;
  const figure = Math.floor(time / unit) + fraction(time % unit, digits, step);
  return `${figure} ${['ns', 'µs', 'ms', 's'][digits / 3]}`;
}

/** The time of day in the browser's zone. `origin` is too large for a number's 53 bits. */
export function wallLabel(origin: bigint, time: number, step = 1): string {
  const wall = origin + BigInt(Math.round(time));
  return (
    formatClock(new Date(Number(wall / 1_000_000n))) +
    fraction(Number(wall % 1_000_000_000n), 9, step)
  );
}

/** Round times in `view`, far enough apart for their labels. With `origin`, times of day. */
export function ticksOf(view: Span, width: number, origin: bigint | null): Tick[] {
  const least = Math.max(1, (lengthOf(view) * (origin === null ? 110 : 140)) / width);
  const step = (least > 5e9 && CLOCK_STEPS_NS.find((ns) => ns >= least)) || roundStep(least);
  const phase = origin === null ? 0 : Number(origin % BigInt(step));
  const ticks: Tick[] = [];
  for (
    let time = Math.ceil((view.from + phase) / step) * step - phase;
    time <= view.to;
    time += step
  ) {
    ticks.push({
      time,
      label: origin === null ? elapsedLabel(time, step, view.to) : wallLabel(origin, time, step),
    });
  }
  return ticks;
}
