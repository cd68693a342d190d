/** What was live on one GPU at one moment. */
import { useMemo } from 'preact/hooks';
import { isOffline } from '../../api/client';
import type { Table } from '../../api/types';
import { useParam } from '../../app/router';
import type { TableLook } from '../../table/data_table';
import { matching, rowsOf, type Row } from '../../table/model';
import { CsvButton, PagedTable, saveCsv } from '../../table/table_card';
import { ALL_ROWS, useView, type LoadedView } from '../../trace/view_card';
import { memoryParts } from '../../ui/colors';
import { SearchBox } from '../../ui/controls';
import { Card } from '../../ui/layout';
import { Loaded } from '../../ui/states';
import { isCut } from './ledger';

function rowsOfDevice(table: Table, device: number): Table {
  const rows = rowsOf(table).flatMap((row) => (row.cell('device') === device ? [row.cells] : []));
  return { ...table, rows, total: isCut(table) ? null : rows.length };
}

/** With no `time`, the server chooses one. An exported file has only that, of every GPU. */
export function useLive(view: string, device: number, time: number | null): LoadedView {
  const moment = time !== null && { from_ns: time, to_ns: time + 1 };
  const load = useView(view, { limit: ALL_ROWS, ...(!isOffline() && { device, ...moment }) });
  const { value: all } = load;
  const value = useMemo(
    () => (all && isOffline() ? rowsOfDevice(all, device) : all),
    [all, device],
  );
  return { ...load, value };
}

function LiveCard(props: TableLook & { view: string; title: string; load: LoadedView }) {
  const { view, title, load, columns = [], ...look } = props;
  const [text, setText] = useParam(`${view}.match`);
  const { value } = load;
  const hasProcesses = new Set(rowsOf(value).map((row) => row.cell('process'))).size > 1;
  const actions = (
    <>
      <SearchBox label="Filter by name" value={text} onInput={setText} />
      <CsvButton onClick={() => value && saveCsv(view, value)} />
    </>
  );
  return (
    <Card
      title={title}
      hint={load.remark}
      actions={actions}
      flush
      class={load.busy ? 'refreshing' : ''}
    >
      <Loaded load={load}>
        {(table) => (
          <PagedTable
            {...look}
            table={matching(table, text)}
            columns={hasProcesses ? [...columns, 'process'] : columns}
            bars={['bytes']}
            stateName={view}
            pageRows={12}
            empty={
              text.trim()
                ? 'No row has that text.'
                : (load.asked.process ?? load.asked.pid ?? load.asked.rank)
                  ? 'Nothing passes the filters.'
                  : 'The trace shows no allocation that was live then.'
            }
          />
        )}
      </Loaded>
    </Card>
  );
}

function kindCell(row: Row, label: string) {
  const part = memoryParts.find((part) => part.label.toLowerCase() === row.text('kind'));
  return (
    <>
      {part && <span class="swatch" style={{ background: part.color }} />}
      {label}
    </>
  );
}

export function LiveCards({ lines, modules }: { lines: LoadedView; modules: LoadedView }) {
  // A program with no modules has one row, for what is outside them.
  const hasModules = rowsOf(modules.value).some((row) => row.cell('module') !== null);
  return (
    <>
      <LiveCard
        view="tensors"
        title="By line"
        load={lines}
        columns={['where', 'bytes', 'count', 'kind', 'operator', 'module']}
        cells={{ kind: kindCell }}
      />
      {(hasModules || modules.error) && (
        <LiveCard
          view="tensors-by-module"
          title="By module"
          load={modules}
          columns={['module', 'bytes', 'count', 'parameter_bytes', 'activation_bytes']}
          headings={{ parameter_bytes: 'Parameters', activation_bytes: 'Activations' }}
          cells={{ module: (_, label) => label || <span class="faint">No known module</span> }}
        />
      )}
    </>
  );
}
