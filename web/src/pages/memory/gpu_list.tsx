import { useMemo, useState } from 'preact/hooks';
import { counted, formatBytes } from '../../text/format';
import { lengthOf, type Span } from '../../timeline/span';
import { Button } from '../../ui/controls';
import { byUrgency, gpuLabel, type Ledger } from './ledger';
import { Stack } from './stack';

const GPUS_AT_ONCE = 16;
const [WIDTH, HEIGHT] = [200, 50];

function Miniature({ ledger, span, ceiling }: { ledger: Ledger; span: Span; ceiling: number }) {
  return useMemo(
    () => (
      <svg viewBox={`0 0 ${WIDTH} ${HEIGHT}`} preserveAspectRatio="none" aria-hidden="true">
        <Stack
          ledger={ledger}
          span={span}
          ceiling={ceiling}
          x={(time) => (WIDTH * (time - span.from)) / lengthOf(span)}
          y={(bytes) => HEIGHT - ((HEIGHT - 1) * bytes) / ceiling}
        />
      </svg>
    ),
    [ledger, span, ceiling],
  );
}

/** A small chart of each GPU, all on the same scales, to choose from. */
export function GpuList(props: {
  ledgers: Ledger[];
  chosen: Ledger;
  span: Span;
  ceiling: number;
  onChoose: (ledger: Ledger) => void;
}) {
  const { ledgers, chosen, span, ceiling } = props;
  const [count, setCount] = useState(GPUS_AT_ONCE);
  const urgent = new Set([chosen, ...byUrgency(ledgers).slice(0, count)]);
  const shown = ledgers.filter((ledger) => urgent.has(ledger));
  return (
    <>
      <div class="gpu-list" role="group" aria-label="GPUs">
        {shown.map((ledger) => (
          <button
            key={ledger.device}
            type="button"
            aria-pressed={ledger === chosen}
            onClick={() => props.onChoose(ledger)}
          >
            <strong class="clip">{gpuLabel(ledger)}</strong>
            <span class={ledger.failed ? 'ran-out' : 'faint'}>
              {ledger.failed ? 'Out of memory' : formatBytes(ledger.mostTotal)}
            </span>
            <Miniature ledger={ledger} span={span} ceiling={ceiling} />
          </button>
        ))}
      </div>
      {shown.length < ledgers.length && (
        <div class="row soft">
          {shown.length} of {counted(ledgers.length, 'GPU')}: those that ran out or needed most
          <Button onClick={() => setCount(count + GPUS_AT_ONCE)}>Show more GPUs</Button>
        </div>
      )}
    </>
  );
}
