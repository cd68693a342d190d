import { exactDuration, formatBytes } from '../../text/format';
import type { Axis } from '../../ui/chart';
import { roundNumbers } from '../../ui/round';

export function timeAxis(from: number, to: number): Axis {
  return { from, to, ticks: roundNumbers(from, to, 8), format: exactDuration };
}

/** From zero to `most` or a little more, in at most `ticks` steps of a power of two. */
export function bytesAxis(most: number, ticks: number): Axis {
  const step = 2 ** Math.ceil(Math.log2(Math.max(1, most / ticks)));
  const steps = Math.ceil(Math.max(1, most) / step);
  return {
    from: 0,
    to: steps * step,
    ticks: Array.from({ length: steps + 1 }, (_, index) => index * step),
    format: (size) => formatBytes(size).replace('.00', ''),
  };
}
