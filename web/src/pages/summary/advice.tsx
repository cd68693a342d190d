import type { Table } from '../../api/types';
import { rowsOf, type Row } from '../../table/model';
import { placeOf } from '../../text/names';
import { useTrace } from '../../trace/context';
import { spanHref, traceHref } from '../../trace/links';
import { Icon } from '../../ui/icon';
import { Card } from '../../ui/layout';
import { Prose } from '../../ui/prose';
import { MemoryLink } from './memory_lines';

const savesMemory = (row: Row) => row.cell('saving_bytes') !== null;

function MemorySaving({ row }: { row: Row }) {
  const perStep = row.cell('step_bytes') !== null;
  return (
    <div class="advice-saving">
      <strong>{row.shown(perStep ? 'step_bytes' : 'saving_bytes', 'bytes')}</strong>
      <span class="faint">{perStep ? 'of memory a step' : 'of memory'}</span>
    </div>
  );
}

function TimeSaving({ row, whole }: { row: Row; whole: string }) {
  const perStep = row.cell('step_saving_ns') !== null;
  return (
    <div class="advice-saving">
      <strong>{row.shown(perStep ? 'step_saving_ns' : 'saving_ns', 'duration') || '–'}</strong>
      {row.cell('saving_share') !== null && (
        <span class="faint">
          {perStep
            ? `${row.shown('step_share', 'share')} of a step`
            : `${row.shown('saving_share', 'share')} of the ${whole}`}
        </span>
      )}
    </div>
  );
}

/** Advice on memory comes first after a leak or a failure, and otherwise last. */
function orderOf(rows: Row[]): string {
  const [first] = rows;
  if (!first || rows.every(savesMemory)) return '';
  if (savesMemory(first)) return 'Memory first, then by the time that it should save';
  return `By the time that it should save${rows.some(savesMemory) ? ', then memory' : ''}`;
}

function Item({ row, whole }: { row: Row; whole: string }) {
  const { id, rows } = useTrace();
  const [start, end, kernel] = [row.number('start_ns'), row.number('end_ns'), row.text('kernel')];
  const where = row.cell('file')
    ? placeOf(row.text('file'), row.number('line'))
    : row.shown('where');
  const near = {
    device: row.text('device'),
    thread: row.text('thread'),
    process: row.text('process'),
  };
  const isLine = row.text('kind') === 'hot_line';
  return (
    <li class="advice">
      {savesMemory(row) ? <MemorySaving row={row} /> : <TimeSaving row={row} whole={whole} />}
      <div class="grow">
        <h3 class="wrap">
          <Prose text={row.text('title')} />{' '}
          {where && <code title={row.shown('file')}>{where}</code>}
        </h3>
        <p class="soft wrap">
          <Prose text={row.text('evidence')} />
        </p>
        <p class="wrap">
          <Prose text={row.text('fix')} />
        </p>
      </div>
      <div class="advice-links">
        {(savesMemory(row) || row.text('kind') === 'allocator_retries') && (
          <MemoryLink query={{ gpu: row.number('device') }} />
        )}
        {start !== null && end !== null && !savesMemory(row) && (
          <a class="button" href={spanHref(id, start, end, near)}>
            <Icon name="timeline" /> Show on the timeline
          </a>
        )}
        {row.cell('job_rank') !== null && (
          <a class="button" href={traceHref(id, 'ranks')}>
            <Icon name="table" /> Show the ranks
          </a>
        )}
        {kernel && !!rows.inspections && (
          <a
            class="button"
            href={traceHref(id, 'source', {
              kernel,
              ...(isLine && { file: row.text('file'), line: row.number('line') }),
            })}
          >
            <Icon name="code" /> Show the source
          </a>
        )}
        {kernel && (
          <a class="button" href={traceHref(id, 'kernels', { kernel })}>
            <Icon name="table" /> Show the kernel
          </a>
        )}
      </div>
    </li>
  );
}

/** `whole` is what the savings are shares of. */
export function Advice(props: { advice: Table | undefined; whole: string; remark: string }) {
  const { advice, whole, remark } = props;
  const rows = rowsOf(advice);
  return (
    <Card title="What to change" hint={remark || orderOf(rows)} flush>
      {rows.length === 0 ? (
        <div class="table-empty">
          None of the faults that Warpglass looks for would save a noticeable time.
        </div>
      ) : (
        <ol class="items">
          {rows.map((row, index) => (
            <Item key={index} row={row} whole={whole} />
          ))}
        </ol>
      )}
    </Card>
  );
}
