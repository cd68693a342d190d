import { useMemo } from 'preact/hooks';
import { isOffline } from '../../api/client';
import type { Table } from '../../api/types';
import { setQuery, useParam } from '../../app/router';
import { rowsOf } from '../../table/model';
import { counted, formatBytes, formatTime } from '../../text/format';
import type { Span } from '../../timeline/span';
import { useTrace } from '../../trace/context';
import { useFilters } from '../../trace/filters';
import { ALL_ROWS, emptyLook, useView, ViewCsv, type LoadedView } from '../../trace/view_card';
import { Button } from '../../ui/controls';
import { Card, Notice } from '../../ui/layout';
import { Prose } from '../../ui/prose';
import { Loaded } from '../../ui/states';
import { GpuList } from './gpu_list';
import { byUrgency, ceilingOf, gpuLabel, isCut, ledgersOf, type Ledger } from './ledger';
import { LedgerChart } from './ledger_chart';
import { LiveCards, useLive } from './live_cards';

const HOW_TO_RECORD =
  'This trace has no tensors. For a PyTorch program, `warpglass trace --memory` records each one, ' +
  'and so does PyTorch’s profiler with `profile_memory=True`.';

function Gpu(props: {
  ledger: Ledger;
  span: Span;
  ceiling: number;
  load: LoadedView;
  /** The moment that the URL names. */
  asked: number | null;
}) {
  const { ledger, span, ceiling, load, asked } = props;
  const { device, capacity, failed, moments } = ledger;
  const chosen = isOffline() ? null : asked;
  const lines = useLive('tensors', device, chosen);
  const modules = useLive('tensors-by-module', device, chosen);
  // Of equal peaks the server takes the last, which the ledger may have left out.
  const shown = chosen ?? (lines.busy ? null : (rowsOf(lines.value)[0]?.number('time_ns') ?? null));
  const choose = (at: number | null) => setQuery({ at, ...(at !== null && { gpu: device }) });

  const unchosen = useView('tensors', chosen === null ? null : { device, limit: 1 });
  const killed = rowsOf((chosen === null ? lines : unchosen).value)[0]?.cell('killed');
  const [usual, atUsual] = failed
    ? ['the failure', ' when its memory ran out']
    : killed
      ? ['the end', ' when the job was killed']
      : ['the peak', ' at its peak'];
  const isFailure = moments.some((moment) => moment.failed && moment.time === chosen);
  const occasion = chosen === null ? atUsual : isFailure ? ' when an allocation failed' : '';
  const most = `At most ${formatBytes(ledger.mostTotal)} in use`;
  const hint = [capacity === null ? most : `${most}, of ${formatBytes(capacity)}`, load.remark];
  return (
    <>
      <Card
        title={gpuLabel(ledger)}
        hint={hint.filter(Boolean).join('. ')}
        actions={<ViewCsv view="ledger" query={load.asked} />}
        flush
        class="ledger"
      >
        <LedgerChart
          key={device}
          ledger={ledger}
          span={span}
          ceiling={ceiling}
          marked={shown}
          onChoose={choose}
        />
      </Card>
      <div class="row moment">
        <h2>
          Live on GPU {device}
          {occasion}
          {shown !== null && `${occasion && ','} at ${formatTime(Math.max(0, shown))}`}
        </h2>
        {chosen !== null && <Button onClick={() => choose(null)}>Back to {usual}</Button>}
        {asked === null && (
          <span class="faint moment-help">
            {isOffline()
              ? 'An exported page holds no other moment.'
              : 'Click the chart for another moment, or use the arrow keys and Enter.'}
          </span>
        )}
      </div>
      {asked !== chosen && (
        <Notice>
          An exported page holds only what was live at {usual}, so that is shown.{' '}
          <code>warpglass view</code> shows any moment.
        </Notice>
      )}
      <LiveCards lines={lines} modules={modules} />
    </>
  );
}

function Gpus({ table, load }: { table: Table; load: LoadedView }) {
  const { duration_ns, rows } = useTrace();
  const { from_ns, to_ns } = useFilters().filters;
  const [[gpu], [at]] = [useParam('gpu'), useParam('at')];
  const { ledgers, ceiling, span } = useMemo(() => {
    const ledgers = ledgersOf(table);
    const from = Math.min(...ledgers.map(({ moments }) => moments[0]?.time ?? 0));
    const last = Math.max(...ledgers.map(({ moments }) => moments.at(-1)?.time ?? 0));
    const to = Math.max(last + 1, Math.min(duration_ns, Number(to_ns ?? Infinity)));
    return { ledgers, ceiling: ceilingOf(ledgers), span: { from, to } };
  }, [table, duration_ns, to_ns]);

  const named = ledgers.find(({ device }) => `${device}` === gpu);
  const ledger = named ?? byUrgency(ledgers)[0];
  // A filter that was set later may rule out the moment or its GPU.
  const time = /^\d{1,15}$/.test(at) ? Number(at) : NaN;
  const passes = time >= Number(from_ns ?? 0) && time < Number(to_ns ?? Infinity);
  const asked = passes && (named || !gpu) ? time : null;

  const { empty, notes } = emptyLook(load, '', 'The trace has no allocations on a GPU.');
  const isFilteredOut = !ledger && load.isFiltered;
  if (!rows.tensor_events && !isFilteredOut && !notes.some((note) => note.includes('--memory')))
    notes.push(HOW_TO_RECORD);
  if (isCut(table) && !isOffline()) {
    const first = counted(ledgers.length, 'GPU');
    notes.push(`Only the first ${first} are shown. Filter by device to see another.`);
  }
  return (
    <>
      {notes.map((note) => (
        <Notice key={note} tone="neutral">
          <Prose text={note} />
        </Notice>
      ))}
      {ledger && ledgers.length > 1 && (
        <GpuList
          ledgers={ledgers}
          chosen={ledger}
          span={span}
          ceiling={ceiling}
          onChoose={({ device }) => setQuery({ gpu: device, at: isOffline() ? null : asked })}
        />
      )}
      {ledger ? (
        <Gpu ledger={ledger} span={span} ceiling={ceiling} load={load} asked={asked} />
      ) : (
        <Card title="GPU memory" flush>
          <div class="table-empty">{empty}</div>
        </Card>
      )}
    </>
  );
}

/** Each GPU's memory over time, and what was live on the URL's `gpu` at the time `at`. */
export function LedgerSection() {
  const load = useView('ledger', { limit: ALL_ROWS });
  return (
    <Loaded load={load} label="Adding up the memory">
      {(table) => <Gpus table={table} load={load} />}
    </Loaded>
  );
}
