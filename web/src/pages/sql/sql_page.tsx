import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { postForFile, saveFile, send } from '../../api/client';
import { toError, useLoad } from '../../api/use_load';
import { navigate, setQuery, useParam } from '../../app/router';
import { CsvButton, PagedTable } from '../../table/table_card';
import { counted, formatCount, formatDuration } from '../../text/format';
import { inert } from '../../text/names';
import { useAnswer, useTrace } from '../../trace/context';
import { traceApi } from '../../trace/links';
import { Notes } from '../../trace/view_card';
import { Button } from '../../ui/controls';
import { Card, Notice, Page } from '../../ui/layout';
import { Menu } from '../../ui/overlays';
import { EmptyState, Loaded, Loading } from '../../ui/states';
import { examples } from './examples';

function Tables({ onInsert }: { onInsert: (name: string) => void }) {
  const load = useAnswer('schema');
  return (
    <Card title="Tables" flush>
      <Loaded load={load}>
        {({ tables }) => (
          <div class="schema">
            {[...tables]
              .sort((a, b) => b.rows - a.rows)
              .map((table) => (
                <details key={table.name} open={table.name === 'kernels'}>
                  <summary title={table.meaning} class={table.rows > 0 ? '' : 'faint'}>
                    <code class="grow">{table.name}</code>
                    <span class="faint">{formatCount(table.rows)}</span>
                  </summary>
                  {table.columns.map((column) => (
                    <button
                      type="button"
                      key={column.name}
                      title={column.meaning}
                      onClick={() => onInsert(column.name)}
                    >
                      <code class="grow clip">{column.name}</code>
                      <span class="faint">{column.type.toLowerCase()}</span>
                    </button>
                  ))}
                </details>
              ))}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

function Failure({ error }: { error: Error }) {
  return (
    <div class="card-body">
      <Notice tone="error">
        <pre>{error.message.split('\n').map(inert).join('\n')}</pre>
      </Notice>
    </div>
  );
}

function Result({ query, attempt }: { query: string; attempt: number }) {
  const url = `${traceApi(useTrace().id)}/sql` as const;
  const [csvError, setCsvError] = useState<Error>();
  const { value, error, busy } = useLoad(async () => {
    const began = performance.now();
    setCsvError(undefined);
    const table = await send('POST', url, query);
    return { table, attempt, ns: 1e6 * (performance.now() - began) };
  }, [url, query, attempt]);
  const [saving, setSaving] = useState(false);
  const download = () => {
    setSaving(true);
    void postForFile(`${url}?format=csv`, query)
      .then(
        (file) => saveFile('query.csv', file),
        (thrown) => setCsvError(toError(thrown)),
      )
      .finally(() => setSaving(false));
  };
  const done = !busy && value;
  const rows =
    done &&
    (done.table.total === done.table.rows.length ? '' : 'The first ') +
      counted(done.table.rows.length, 'row');
  const failure = error ?? csvError;
  return (
    <Card
      title="Result"
      hint={done && `${rows}, in ${formatDuration(done.ns)}`}
      actions={
        done &&
        (saving ? <span class="faint">Writing all rows…</span> : <CsvButton onClick={download} />)
      }
      flush
      class="sql-result"
    >
      {busy && <Loading label="Running" />}
      {failure && <Failure error={failure} />}
      {done && <PagedTable table={done.table} stateName="result" verbatim />}
      {done && <Notes notes={done.table.notes} />}
    </Card>
  );
}

export function SqlPage() {
  const [query] = useParam('q');
  // What was typed and not run is in the URL too, so that it outlasts a reload and another page.
  const [draft] = useParam('draft');
  const [attempt, setAttempt] = useState(0);
  const editor = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const area = editor.current;
    // A URL cannot hold an empty draft, and the query must not come back while it is deleted.
    if (!area || (area === document.activeElement && !area.value)) return;
    const text = draft || query || (examples[0]?.[1] ?? '');
    if (area.value !== text) area.value = text;
  }, [query, draft]);

  const keepDraft = () => setQuery({ draft: editor.current?.value });
  const run = (text = editor.current?.value ?? '') => {
    // Back then leads to the text that an example replaced.
    if (draft && text !== draft) navigate(location.hash);
    setQuery({ q: text, draft: null, 'result.sort': null });
    setAttempt(attempt + 1);
  };
  const insert = (name: string) => {
    const area = editor.current;
    area?.setRangeText(name, area.selectionStart, area.selectionEnd, 'end');
    area?.focus();
    keepDraft();
  };
  const actions = (
    <>
      <Menu label="Examples" icon="down">
        {examples.map(([title, text]) => (
          <Button key={title} look="quiet" onClick={() => run(text)}>
            {title}
          </Button>
        ))}
      </Menu>
      <Button look="primary" icon="play" title="Ctrl + Enter" onClick={() => run()}>
        Run
      </Button>
    </>
  );
  return (
    <Page title="SQL" layout="fill">
      <div class="sql">
        <Tables onInsert={insert} />
        <div class="stack">
          <Card
            title="Query"
            hint="One SELECT, in DuckDB’s dialect. Ctrl + Enter runs it."
            actions={actions}
            flush
          >
            <textarea
              ref={editor}
              class="mono"
              aria-label="Query"
              rows={7}
              spellcheck={false}
              onInput={keepDraft}
              onKeyDown={(event) =>
                event.key === 'Enter' && (event.ctrlKey || event.metaKey) && run()
              }
            />
          </Card>
          {query ? (
            <Result query={query} attempt={attempt} />
          ) : (
            <Card flush class="sql-result">
              <EmptyState title="Run a query to see its rows">
                Every event of the trace is a row of one of the tables on the left.
              </EmptyState>
            </Card>
          )}
        </div>
      </div>
    </Page>
  );
}
