import type { ComponentChildren } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import type { Table } from '../../api/types';
import { setQuery, useRoute } from '../../app/router';
import { Meter } from '../../table/data_table';
import { heading, rowsOf, type Row } from '../../table/model';
import { formatCount } from '../../text/format';
import { clipped, placeOf, shortNames, tidyName } from '../../text/names';
import { useTrace } from '../../trace/context';
import { FilterBar, NothingPasses } from '../../trace/filters';
import { ALL_ROWS, Notes, useView, ViewCsv, type LoadedView } from '../../trace/view_card';
import { Badge, Button } from '../../ui/controls';
import { Card, Facts, Page } from '../../ui/layout';
import { EmptyState, Loaded } from '../../ui/states';
import { Uncollected } from '../view_pages';
import { FIGURES, focusOf, isAt, lineQuery, machineLines, sourceLines, type Place } from './lines';
import { Listing } from './listing';

const TOP_ROWS = 6;

function useRowsOf(view: string, kernel: Row) {
  const load = useView(view, { name: kernel.text('kernel'), limit: ALL_ROWS });
  const variant = kernel.cell('variant');
  const rows = useMemo(
    () => rowsOf(load.value).filter((row) => row.cell('variant') === variant),
    [load.value, variant],
  );
  return { load, rows };
}

function Shares(props: {
  title: string;
  rows: Row[];
  label: (row: Row) => ComponentChildren;
  onPick?: (row: Row) => void;
  isPicked?: (row: Row) => boolean;
}) {
  const { onPick } = props;
  const [showsAll, setShowsAll] = useState(false);
  const all = props.rows.filter((row) => row.number('share'));
  const rows = showsAll ? all : all.slice(0, TOP_ROWS);
  if (rows.length === 0) return null;
  const Item = onPick ? 'button' : 'div';
  return (
    <div class="shares" role="group" aria-label={props.title}>
      <h3>{props.title}</h3>
      {rows.map((row, index) => (
        <Item
          key={index}
          class="row"
          title={row.shown('meaning') || row.shown('cause')}
          aria-current={props.isPicked?.(row)}
          onClick={onPick && (() => onPick(row))}
        >
          <span class="grow clip">{props.label(row)}</span>
          <span>
            {row.shown('share')}
            <Meter share={row.number('share') ?? 0} />
          </span>
        </Item>
      ))}
      {rows.length < all.length && (
        <button type="button" class="row faint" onClick={() => setShowsAll(true)}>
          and {formatCount(all.length - rows.length)} more
        </button>
      )}
    </div>
  );
}

function Code({ kernel }: { kernel: Row }) {
  const { query } = useRoute();
  const source = useRowsOf('source', kernel);
  const instructions = useRowsOf('instructions', kernel);
  const blocks = useRowsOf('blocks', kernel).rows;
  const hotLines = useRowsOf('lines', kernel).rows;
  const stalls = useRowsOf('stalls', kernel).rows;
  const mix = useRowsOf('instruction-mix', kernel).rows;

  const number = (name: string) => (query.has(name) ? Number(query.get(name)) : null);
  const place: Place =
    query.has('line') || query.has('address')
      ? { file: query.get('file') ?? '', line: number('line'), address: number('address') }
      : {
          file: kernel.text('file'),
          line: kernel.number('line'),
          address: kernel.cell('line') === null ? kernel.number('address') : null,
        };
  const left = sourceLines(source.rows, place, setQuery);
  const right = machineLines(instructions.rows, blocks, place, setQuery);
  const chosen =
    place.address === null
      ? hotLines.find((row) => isAt(row, place))
      : instructions.rows.find((row) => row.number('address') === place.address);
  const hasSource = source.load.value ? left.length > 0 : kernel.cell('line') !== null;
  const listed = instructions.load.value;
  const cut =
    listed && listed.total !== listed.rows.length
      ? [
          `Only the first ${formatCount(listed.rows.length)} instructions are shown. The CSV has all.`,
        ]
      : [];
  const csv = (view: string) => <ViewCsv view={view} query={source.load.asked} />;

  return (
    <div class={hasSource ? 'source' : 'source without-lines'}>
      <Card class="source-side">
        <Shares
          title="Hottest lines"
          rows={hotLines}
          label={(row) => placeOf(row.text('file'), row.number('line')) || 'No line'}
          onPick={(row) => setQuery(lineQuery(row))}
          isPicked={(row) => isAt(row, place)}
        />
        {chosen && (
          <div role="group" aria-label="Chosen line">
            <h3 class="row">
              {place.address === null
                ? `Line ${place.line}`
                : `Instruction ${place.address.toString(16).padStart(4, '0')}`}
              {chosen.cell('few_samples') === true && <Badge tone="warning">few samples</Badge>}
            </h3>
            <Facts
              facts={['cause', ...FIGURES].map((name) => [
                heading(name.replace('_cycles', '')),
                chosen.shown(name) &&
                  chosen.shown(name) + (name.endsWith('_cycles') ? ' cycles' : ''),
              ])}
            />
          </div>
        )}
        <Shares
          title="What warps waited for"
          rows={stalls}
          label={(row) => row.shown('reason').replaceAll('_', ' ')}
        />
        <Shares title="Instruction mix" rows={mix} label={(row) => row.shown('category')} />
      </Card>
      {hasSource && (
        <Card title="Source" hint="Share of the kernel’s cycles" actions={csv('lines')} flush>
          <Loaded load={source.load}>
            {() => <Listing label="Source" lines={left} focus={focusOf(left)} />}
          </Loaded>
        </Card>
      )}
      <Card
        title="Disassembly"
        hint={
          <>
            {kernel.shown('architecture')}
            {!hasSource && (
              <>
                . For the source beside it, compile the kernel with <code>nvcc -lineinfo</code>.
              </>
            )}
          </>
        }
        actions={csv('instructions')}
        flush
      >
        <Loaded load={instructions.load}>
          {() => <Listing label="Disassembly" lines={right} focus={focusOf(right)} />}
        </Loaded>
        <Notes notes={[...(listed?.notes ?? []), ...cut]} />
      </Card>
    </div>
  );
}

function Uninspected({ name, load }: { name: string | null; load: LoadedView }) {
  return (
    <Page title="Source" subtitle={load.remark} actions={<FilterBar />}>
      <Card flush class="roomy">
        {name ? (
          <EmptyState
            title={`${clipped(tidyName(name), 100)} was not inspected`}
            icon="code"
            action={<Button onClick={() => setQuery({ kernel: null })}>Show the others</Button>}
          >
            Choose kernels with <code>warpglass inspect --kernels</code>.
          </EmptyState>
        ) : load.isFiltered ? (
          <NothingPasses what="inspected kernels" />
        ) : (
          <EmptyState title="No kernel was inspected" icon="code">
            The diagnostics say why.
          </EmptyState>
        )}
      </Card>
    </Page>
  );
}

function Inspected({ inspections, load }: { inspections: Table; load: LoadedView }) {
  const { query } = useRoute();
  const kernels = rowsOf(inspections);
  const named = kernels.filter((row) => row.text('kernel') === query.get('kernel'));
  const candidates = query.has('kernel') ? named : kernels;
  const kernel = named.find((row) => row.text('variant') === query.get('variant')) ?? candidates[0];
  if (!kernel) return <Uninspected name={query.get('kernel')} load={load} />;
  const labels = shortNames(kernels.map((row) => row.text('kernel')));
  const label = (row: Row) =>
    (labels.get(row.text('kernel')) ?? '').slice(0, 90) +
    ((row.number('variant') ?? 1) > 1 ? ` (variant ${row.text('variant')})` : '');
  const choose = (row: Row | undefined) =>
    setQuery({
      kernel: row?.text('kernel'),
      variant: row?.text('variant'),
      file: null,
      line: null,
      address: null,
    });
  const figures = [
    kernel.cell('mean_ns') !== null && `${kernel.shown('mean_ns')} a launch`,
    kernel.cell('instructions_per_thread') !== null &&
      `${kernel.shown('instructions_per_thread')} instructions a thread`,
    kernel.cell('samples') !== null && `${kernel.shown('samples')} samples`,
  ];
  const actions = (
    <>
      <FilterBar />
      <span class="faint">{figures.filter(Boolean).join(' · ')}</span>
      <select
        class="kernel-choice"
        aria-label="Kernel"
        value={kernels.indexOf(kernel)}
        onChange={(event) => choose(kernels[event.currentTarget.selectedIndex])}
      >
        {kernels.map((row, index) => (
          <option key={index} value={index}>
            {label(row)}
          </option>
        ))}
      </select>
    </>
  );
  return (
    <Page title="Source" subtitle={load.remark} layout="fill" actions={actions}>
      <Code key={kernels.indexOf(kernel)} kernel={kernel} />
    </Page>
  );
}

export function SourcePage() {
  const inspected = !!useTrace().rows.inspections;
  const load = useView('inspections', inspected ? { limit: ALL_ROWS } : null);
  if (inspected)
    return <Loaded load={load}>{(table) => <Inspected inspections={table} load={load} />}</Loaded>;
  return (
    <Uncollected
      page="Source"
      icon="code"
      title="No kernel was inspected"
      command="warpglass inspect -- COMMAND"
    >
      This command finds where inside each kernel the time goes, by source line and by instruction.
      Compile with <code>-lineinfo</code> to get the lines.
    </Uncollected>
  );
}
