import { useRef, useState } from 'preact/hooks';
import { formatBytes, formatTime } from '../../text/format';
import { clamp, lengthOf, type Span } from '../../timeline/span';
import { Chart } from '../../ui/chart';
import { memoryParts } from '../../ui/colors';
import { Tooltip } from '../../ui/overlays';
import { bytesAxis, timeAxis } from './axes';
import { pointedAt, standingAt, type Ledger, type Moment } from './ledger';
import { Stack } from './stack';

const SLACK_PIXELS = 3;
const MOVES: Partial<Record<string, number>> = {
  ArrowLeft: -1,
  ArrowRight: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};

function MomentTip({ moment, x, y }: { moment: Moment; x: number; y: number }) {
  const lines = memoryParts.map(
    ({ label, color }, index) =>
      !!moment.parts[index] && (
        <div key={label} class="row">
          <span class="swatch" style={{ background: color }} />
          <span class="grow soft">{label}</span>
          {formatBytes(moment.parts[index])}
        </div>
      ),
  );
  return (
    <Tooltip x={x} y={y}>
      <strong>{formatTime(moment.time)}</strong>
      {moment.failed && <div class="ran-out">An allocation failed</div>}
      {lines.reverse()}
      <div class="row tip-total">
        <span class="grow">In use</span>
        {formatBytes(moment.total)}
      </div>
    </Tooltip>
  );
}

function Legend({ ledger, ceiling }: { ledger: Ledger; ceiling: number }) {
  const { moments, capacity, failed } = ledger;
  const line = (kind: string, label: string) => (
    <li class="row">
      <span class={`line-key ${kind}`} />
      {label}
    </li>
  );
  return (
    <ul class="ledger-legend soft" aria-label="Legend">
      {memoryParts.map(
        ({ label, color, meaning }, index) =>
          moments.some(({ parts }) => parts[index]) && (
            <li key={label} class="row" title={meaning}>
              <span class="swatch" style={{ background: color }} />
              {label}
            </li>
          ),
      )}
      {line('total', 'In use')}
      {capacity !== null && capacity <= ceiling && line('capacity', 'Capacity')}
      {failed && line('failure', 'Failed allocation')}
    </ul>
  );
}

/**
 * One GPU's memory over time. The pointer and the keys go from one of the ledger's moments to
 * another, so that the sizes in the tooltip and what is listed as live are of the same instant.
 */
export function LedgerChart(props: {
  ledger: Ledger;
  span: Span;
  ceiling: number;
  /** The time that the tables show. */
  marked: number | null;
  /** With null, it goes back to the failure, the end or the peak. */
  onChoose: (time: number | null) => void;
}) {
  const { ledger, span, ceiling, marked, onChoose } = props;
  const { moments } = ledger;
  const plot = useRef<SVGRectElement>(null);
  // The moment under the pointer or the arrow keys, and where in the window its tooltip goes.
  const [cursor, setCursor] = useState<{ index: number; x: number; y: number }>();
  const pointed = cursor && moments[cursor.index];

  const indexAt = ({ clientX }: MouseEvent) => {
    const { left = 0, width = 1 } = plot.current?.getBoundingClientRect() ?? {};
    const pixel = lengthOf(span) / width;
    return pointedAt(moments, span.from + (clientX - left) * pixel, SLACK_PIXELS * pixel);
  };
  const press = (event: KeyboardEvent) => {
    const move = MOVES[event.key];
    if (event.altKey || event.metaKey || event.ctrlKey) return;
    if (move !== undefined) {
      const start = cursor?.index ?? standingAt(moments, marked ?? span.from);
      const index = clamp(start + move, 0, moments.length - 1);
      const { left = 0, top = 0, width = 0 } = plot.current?.getBoundingClientRect() ?? {};
      const share = ((moments[index]?.time ?? 0) - span.from) / lengthOf(span);
      setCursor({ index, x: left + share * width, y: top });
    } else if ((event.key === 'Enter' || event.key === ' ') && pointed) onChoose(pointed.time);
    else if (event.key === 'Escape') {
      setCursor(undefined);
      onChoose(null);
    } else return;
    event.preventDefault();
  };

  // A failure has a line of its own, which must stay in sight.
  const marksFailure = moments.some(({ failed, time }) => failed && time === marked);
  const bytes = bytesAxis(ceiling, 6);
  const label = `Memory of GPU ${ledger.device} over time`;
  return (
    <>
      <div
        class="ledger-chart"
        role="application"
        aria-label={label}
        tabIndex={0}
        onPointerMove={(event) =>
          setCursor({ index: indexAt(event), x: event.clientX, y: event.clientY })
        }
        onPointerLeave={() => setCursor(undefined)}
        onBlur={() => setCursor(undefined)}
        onClick={(event) => onChoose(moments[indexAt(event)]?.time ?? null)}
        onKeyDown={press}
      >
        <Chart label={label} x={timeAxis(span.from, span.to)} y={bytes}>
          {(x, y) => {
            const [top, height] = [y(bytes.to), y(0) - y(bytes.to)];
            const across = (from: number, to: number) => ({
              x: x(from),
              y: top,
              width: Math.max(1, x(to) - x(from)),
              height,
            });
            return (
              <>
                <Stack ledger={ledger} span={span} ceiling={bytes.to} x={x} y={y} />
                {marked !== null && (
                  <path
                    class="marked"
                    d={`M${x(clamp(marked, span.from, span.to))} ${marksFailure ? top : y(0)}V${top}l-4 -7h8l-4 7`}
                  />
                )}
                {pointed && (
                  <rect
                    class="pointed"
                    {...across(pointed.time, moments[cursor.index + 1]?.time ?? span.to)}
                  />
                )}
                <rect ref={plot} class="plot-area" {...across(span.from, span.to)} />
              </>
            );
          }}
        </Chart>
        <div aria-live="polite">
          {pointed && <MomentTip moment={pointed} x={cursor.x} y={cursor.y} />}
        </div>
      </div>
      <Legend ledger={ledger} ceiling={bytes.to} />
    </>
  );
}
