import { useLayoutEffect } from 'preact/hooks';
import { get } from '../api/client';
import type { Table, TraceEntry } from '../api/types';
import { useLoad, usePolling } from '../api/use_load';
import { navigate, useParam } from '../app/router';
import type { Row } from '../table/model';
import { PagedTable } from '../table/table_card';
import { counted, formatDate } from '../text/format';
import { placeOf } from '../text/names';
import { textMatcher } from '../text/search';
import { traceHref } from '../trace/links';
import { SearchBox } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card, Page } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';

export const listTraces = async () => (await get('api/traces')).traces;

/** A row shows the file's name before its folder, and so sorts by that. */
function toTable(traces: TraceEntry[], text: string): Table {
  const matches = textMatcher(text);
  const rows = traces
    .filter(({ name }) => matches(name))
    .map(({ id, name, bytes, modified_ms }) => {
      const order = placeOf(name, null)
        .toLowerCase()
        .replace(/\d+/g, (digits) => digits.padStart(20, '0'));
      return [id, name, bytes, modified_ms, order];
    });
  return {
    columns: [
      { name: 'id', unit: 'plain', priority: 'data_only' },
      { name: 'name', unit: 'name', priority: 'essential' },
      { name: 'size', unit: 'bytes', priority: 'normal' },
      { name: 'modified', unit: 'count', priority: 'normal' },
      { name: 'file', unit: 'plain', priority: 'data_only' },
    ],
    rows,
    offset: 0,
    total: rows.length,
    notes: [],
  };
}

// The row that opens all the files as one timeline.
const MERGED_ID = 'all';

const FORMATS = 'Warpglass traces, PyTorch and Chrome JSON, and Nsight Systems SQLite exports';

export function TraceList() {
  const load = useLoad(listTraces, []);
  usePolling(load, !load.error && 3000);
  const [text, setText] = useParam('q');
  const link = (row: Row) => traceHref(row.text('id'));
  const count = load.value?.filter((trace) => trace.id !== MERGED_ID).length;
  // `warpglass view FILE` means that file. The link "Traces" has a fragment, and stays here.
  const only = count === 1 && !location.hash ? load.value?.[0]?.id : undefined;
  useLayoutEffect(() => {
    if (only !== undefined) navigate(traceHref(only), { replace: true });
  }, [only]);
  return (
    <Page
      title="Traces"
      layout="narrow"
      subtitle={count ? counted(count, 'trace') : undefined}
      actions={!!count && <SearchBox label="Filter by name" value={text} onInput={setText} />}
    >
      <Card flush class="trace-list">
        <Loaded load={load}>
          {(traces) =>
            traces.length === 0 ? (
              <EmptyState
                title="No traces yet"
                icon="folder"
                command="warpglass trace -- python train.py"
              >
                Record one with this command, or open one that you have.
              </EmptyState>
            ) : (
              <PagedTable
                table={toTable(traces, text)}
                stateName="traces"
                sortKeys={{ name: 'file' }}
                empty="No name has that text."
                onPick={(row) => navigate(link(row))}
                cells={{
                  name: (row) => (
                    <a href={link(row)} tabIndex={-1}>
                      <Icon name="file" /> {placeOf(row.text('name'), null)}{' '}
                      <span class="faint">{row.shown('name').replace(/\/?[^/]*$/, '')}</span>
                    </a>
                  ),
                  modified: (row) => formatDate(row.number('modified') ?? 0),
                }}
              />
            )
          }
        </Loaded>
      </Card>
      <p class="drop-hint">
        <Icon name="upload" /> Drop files anywhere to open them: {FORMATS}.
      </p>
    </Page>
  );
}
