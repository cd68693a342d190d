import type { Span } from '../../timeline/span';
import type { Scale } from '../../ui/chart';
import { memoryParts } from '../../ui/colors';
import { heightOf, type Ledger, type Moment } from './ledger';

/** A GPU's parts on top of each other, with its total, its capacity and its failures. */
export function Stack(props: { ledger: Ledger; span: Span; ceiling: number; x: Scale; y: Scale }) {
  const { ledger, span, ceiling, x, y } = props;
  const { moments, capacity } = ledger;
  const edges = [...moments.map(({ time }) => time), span.to].map((time) => x(time).toFixed(1));
  const stairs = (bytesOf: (moment: Moment) => number) =>
    `M${edges[0]} ${y(0)}` +
    moments.map((moment, at) => `V${y(bytesOf(moment)).toFixed(1)}H${edges[at + 1]}`).join('');
  // Each reaches down to the axis and the lower ones cover it, so no seam shows between them.
  const areas = memoryParts.map(
    ({ column, color }, index) =>
      moments.some(({ parts }) => (parts[index] ?? 0) > 0) && (
        <path
          key={column}
          fill={color}
          d={`${stairs((moment) => heightOf(moment, index + 1))}V${y(0)}z`}
        />
      ),
  );
  return (
    <>
      {areas.reverse()}
      <path class="total" d={stairs(({ total }) => total)} />
      {capacity !== null && capacity <= ceiling && (
        <path class="capacity" d={`M${x(span.from)} ${y(capacity)}H${x(span.to)}`} />
      )}
      {moments.map(
        ({ failed }, at) =>
          failed && <path key={at} class="failure" d={`M${edges[at]} ${y(0)}V${y(ceiling)}`} />,
      )}
    </>
  );
}
