import { part } from '../api/answers';
import { get } from '../api/client';
import { useLoad, usePolling, useSettled } from '../api/use_load';
import { href } from '../app/route';
import { setQuery, useParam } from '../app/router';
import { Pager } from '../table/table_card';
import {
  counted,
  formatCount,
  formatDate,
  formatDuration,
  formatShareChange,
} from '../text/format';
import { clipped, inert, shortNames, tidyName } from '../text/names';
import { compareHref, traceHref } from '../trace/links';
import { SearchBox, Segmented } from '../ui/controls';
import { Card, Notice, Page } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';
import { Filters, useSearch } from './filters';
import { HistoryPlot, type Measure } from './history_plot';
import { Choice, NoProject, Rows, Several } from './parts';
import { projectApi, useProjects } from './session';
import type { KernelRun } from './types';

const MOST_RUNS = 500;
const KERNELS_ON_PAGE = 100;
const KERNELS_OF_A_TRACE = 1000;
const measures = [
  ['median_ns', 'Median'],
  ['mean_ns', 'Mean'],
  ['total_ns', 'Total'],
] as const;

function RunRow(props: { run: KernelRun; previous?: KernelRun; measure: Measure }) {
  const { run, previous, measure } = props;
  return (
    <tr>
      <td class="name">
        <a href={traceHref(run.id, 'kernels')}>{inert(run.name)}</a>
      </td>
      <td>{formatDate(run.recorded_ms)}</td>
      <Several names={run.gpus} />
      <td class="number">{formatCount(run.calls)}</td>
      <td class="number">{formatDuration(run[measure])}</td>
      <td class="number">
        {previous && previous[measure] > 0 && (
          <a href={compareHref(previous.id, run.id)} title="Compare with the run before">
            {formatShareChange(run[measure] / previous[measure] - 1)}
          </a>
        )}
      </td>
    </tr>
  );
}

function Runs({ project, id }: { project: string; id: string }) {
  const search = useSearch();
  const load = useLoad(async () => {
    const query = { ...search, limit: MOST_RUNS };
    return get(`${projectApi(project)}/kernels/${part(id)}`, query);
  }, [project, id, search]);
  const [chosen, setMeasure] = useParam('measure', 'median_ns');
  const [measure, label] = measures.find(([value]) => value === chosen) ?? measures[0];
  const count = load.value?.runs.length ?? 0;
  return (
    <Card
      flush
      title={tidyName(load.value?.kernel ?? '')}
      hint={count === MOST_RUNS ? `The latest ${MOST_RUNS} runs` : counted(count, 'run')}
      actions={<Segmented label="Time" options={measures} value={measure} onChange={setMeasure} />}
    >
      <Loaded load={load}>
        {({ runs, kernel }) =>
          runs.length === 0 ? (
            <div class="table-empty">
              {kernel === null
                ? 'No trace of this project has that kernel any more.'
                : 'No trace that ran this kernel matches.'}
            </div>
          ) : (
            <>
              <HistoryPlot runs={runs} measure={measure} />
              <Rows heads={['Trace', 'Recorded', 'GPU', '#Launches', `#${label}`, '#Change']}>
                {runs
                  .map((run, i) => (
                    <RunRow key={run.id} run={run} previous={runs[i - 1]} measure={measure} />
                  ))
                  .reverse()}
              </Rows>
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

function Kernels({ project }: { project: string }) {
  const [text] = useParam('q');
  const [offsetText, setOffset] = useParam('skip', '0');
  const offset = Number(offsetText) || 0;
  const name = useSettled(text);
  const load = useLoad(
    () => get(`${projectApi(project)}/kernels`, { name, offset, limit: KERNELS_ON_PAGE }),
    [project, name, offset],
  );
  usePolling(load, load.value?.total === 0 && 2000);
  const { kernels = [], total = 0, incomplete_traces: incomplete = 0 } = load.value ?? {};
  const leftOut = incomplete > 0 && (
    <Notice>
      This leaves out {counted(incomplete, 'trace')} that {incomplete === 1 ? 'is' : 'are'}{' '}
      incomplete, and marked so under <a href={href('/', { project })}>Traces</a>.
    </Notice>
  );
  const [chosen, choose] = useParam('kernel');
  const id = chosen || String(kernels[0]?.id ?? '');
  const labels = shortNames(kernels.map((kernel) => kernel.name));
  if (load.value?.total === 0 && !text && !name) {
    return (
      <>
        {leftOut}
        <Card flush>
          <EmptyState title="No kernels yet" icon="chart">
            Once traces are uploaded to {project}, this page plots each kernel’s time from run to
            run.
          </EmptyState>
        </Card>
      </>
    );
  }
  return (
    <div class="history">
      <Card flush class="kernel-list">
        <SearchBox label="Kernel name" value={text} onInput={(q) => setQuery({ q, skip: null })} />
        <Loaded load={load}>
          {() => (
            <div class="kernel-items">
              {kernels.length === 0 && <div class="table-empty">No kernel has that name.</div>}
              {kernels.map((kernel) => (
                <button
                  key={kernel.id}
                  aria-pressed={String(kernel.id) === id}
                  title={clipped(kernel.name)}
                  onClick={() => choose(String(kernel.id))}
                >
                  <div class="wrap">{labels.get(kernel.name)}</div>
                  <small class="faint">
                    {formatDuration(kernel.total_ns)} in {counted(kernel.traces, 'run')}
                  </small>
                </button>
              ))}
            </div>
          )}
        </Loaded>
        <Pager
          offset={offset}
          size={KERNELS_ON_PAGE}
          total={total}
          onMove={(to) => setOffset(`${to}`)}
        />
      </Card>
      <div class="stack">
        <Filters />
        {leftOut}
        {id && <Runs project={project} id={id} />}
        {total >= KERNELS_OF_A_TRACE && (
          <p class="faint">
            History has the {formatCount(KERNELS_OF_A_TRACE)} kernels with the most time in each
            trace.
          </p>
        )}
      </div>
    </div>
  );
}

export function HistoryPage() {
  const load = useProjects();
  const names = (load.value ?? []).map((one) => one.name);
  const [chosen] = useParam('project');
  const project = names.includes(chosen) ? chosen : names[0];
  return (
    <Page
      title="History"
      subtitle="A kernel’s time from run to run"
      actions={
        names.length > 1 && (
          <Choice
            name="Project"
            options={names}
            value={project}
            onChange={(value) => setQuery({ project: value, kernel: null, skip: null })}
          />
        )
      }
    >
      <Loaded load={load}>
        {() => (project ? <Kernels key={project} project={project} /> : <NoProject to="to show" />)}
      </Loaded>
    </Page>
  );
}
