import type { Report } from '../api/types';
import { useLoad } from '../api/use_load';
import { crumb } from '../app/crumb';
import { queryString, type Query } from '../app/route';
import { useParam, useRoute } from '../app/router';
import { useSignal } from '../app/signal';
import { listTraces } from '../list/trace_list';
import { rowsOf, sectionOf, type Row } from '../table/model';
import { inert } from '../text/names';
import { useAnswer, useTrace } from '../trace/context';
import { FilterBar, useFilters } from '../trace/filters';
import { traceHref } from '../trace/links';
import { Notes, ViewCard } from '../trace/view_card';
import { Badge, Segmented, type Tone } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card, Notice, Page, Stats, type Stat } from '../ui/layout';
import { Prose } from '../ui/prose';
import { EmptyState, Loaded } from '../ui/states';

const PAGE_ROWS = 12;
const COLUMNS = [
  'name',
  'change_ns',
  'verdict',
  'calls',
  'per_call',
  'relative',
  'interval',
  'before_ns',
  'after_ns',
  'with_parts_ns',
];

/** Only a change that noise cannot explain gets a colour: that of the time gained or lost. */
function toneOf(row: Row): Tone {
  const change = row.number('change_ns') ?? 0;
  if (row.text('verdict') === 'same' || change === 0) return 'neutral';
  return change > 0 ? 'error' : 'good';
}

const verdictCell = (row: Row, label: string) => <Badge tone={toneOf(row)}>{label}</Badge>;

/** The report's own table has only the largest changes. The server pages through the rest. */
function Changes({ section, query }: { section: Report['sections'][number]; query: Query }) {
  const largest = rowsOf(section.table).reduce(
    (most, row) => Math.max(most, Math.abs(row.number('change_ns') ?? 0)),
    1,
  );
  const changeCell = (row: Row, label: string) => {
    const share = (row.number('change_ns') ?? 0) / largest;
    return (
      <>
        {label}
        <span class="change">
          <span class={share > 0 ? 'loss' : 'gain'} style={{ width: `${50 * Math.abs(share)}%` }} />
        </span>
      </>
    );
  };
  return (
    <ViewCard
      report="diff"
      view={section.key}
      query={query}
      title={section.title}
      pageRows={PAGE_ROWS}
      searchable
      sortKeys={{ calls: 'after_calls', interval: 'low' }}
      columns={COLUMNS}
      cells={{ change_ns: changeCell, verdict: verdictCell }}
    />
  );
}

function statOf(row: Row, tone: Tone, remark = ''): Stat {
  const interval = row.cell('interval') ? `; 95% interval ${row.shown('interval')}` : '';
  return {
    label: row.shown('name'),
    value: (
      <span class="row">
        {row.shown('before_ns')} <Icon name="arrow" /> {row.shown('after_ns')}
        {row.cell('relative') !== null && <Badge tone={tone}>{row.shown('relative')}</Badge>}
      </span>
    ),
    note: row.shown('change_ns') + (remark || interval),
  };
}

/** Sums count work that overlaps twice, so one that goes against the busy time is no gain or loss. */
function Totals({ title, rows }: { title: string; rows: Row[] }) {
  const busy = rows.find((row) => row.text('name') === 'GPU busy');
  const stats = rows.map((row) => {
    const isSum = ['GPU time', 'Kernel time'].includes(row.text('name'));
    const tones = new Set([toneOf(row), busy && toneOf(busy)]);
    return isSum && tones.has('good') && tones.has('error')
      ? statOf(row, 'neutral', '; a sum, in which work that overlaps counts twice')
      : statOf(row, toneOf(row));
  });
  return (
    <section class="compared stack" aria-label={title}>
      <h2>{title}</h2>
      <Stats stats={stats} />
    </section>
  );
}

function Difference({ query }: { query: Query }) {
  const load = useAnswer('diff', { ...query, limit: PAGE_ROWS });
  const whole = (query.from_ns ?? query.to_ns) ? 'The span of each run' : 'The whole runs';
  return (
    <Loaded load={load} label="Comparing">
      {(diff) => {
        const ofStep = diff.sections.find(({ key }) => key === 'step_totals');
        const ofRuns = ofStep ? ['elapsed'] : ['elapsed', 'totals'];
        return (
          <>
            {ofStep && <Totals title={ofStep.title} rows={rowsOf(ofStep.table)} />}
            <Totals title={whole} rows={ofRuns.flatMap((key) => rowsOf(sectionOf(diff, key)))} />
            {rowsOf(sectionOf(diff, 'cautions')).map((row) => (
              <Notice key={row.text('message')} tone="warning">
                <Prose text={row.text('message')} />
              </Notice>
            ))}
            <Notes notes={diff.notes} />
            {diff.sections
              .filter(
                ({ key, title, shape }) => title && shape === 'table' && key !== 'step_totals',
              )
              .filter(({ table }) => table.rows.length > 0)
              .map((section) => (
                <Changes key={section.key} section={section} query={query} />
              ))}
          </>
        );
      }}
    </Loaded>
  );
}

/** A team server lists only the latest so many. */
const MOST_LISTED = 1000;

export function ComparePage() {
  const trace = useTrace();
  const name = useSignal(crumb);
  const [before, setBefore] = useParam('before');
  const [over, setOver] = useParam('over', 'step');
  const query = { ...useFilters().filters, before, whole_run: over === 'run' };
  const swapped = traceHref(before, 'compare', {
    ...Object.fromEntries(useRoute().query),
    before: trace.id,
  });
  const load = useLoad(listTraces, []);
  const others = load.value?.filter(({ id }) => id !== trace.id) ?? [];
  const choice = (
    <select
      class="wide-select"
      aria-label="Trace to compare with"
      value={before}
      onChange={(event) => setBefore(event.currentTarget.value)}
    >
      {!before && <option value="">Choose a trace</option>}
      {before && load.value && !others.some(({ id }) => id === before) && (
        <option value={before}>Trace {inert(before)}</option>
      )}
      {others.map(({ id, name }) => (
        <option key={id} value={id}>
          {inert(name)}
        </option>
      ))}
      {load.value?.length === MOST_LISTED && (
        <option disabled>For older traces, tick two in the list of traces</option>
      )}
    </select>
  );
  if (before) {
    const actions = (
      <>
        <FilterBar />
        <Segmented
          label="Compare"
          options={[
            ['step', 'By step'],
            ['run', 'Whole runs'],
          ]}
          value={over}
          onChange={setOver}
        />
        <span class="faint">Before</span>
        {choice}
        <span class="faint">After</span>
        <strong class="clip">{name}</strong>
        <a class="button" href={swapped}>
          <Icon name="compare" /> Swap
        </a>
      </>
    );
    return (
      <Page title="Compare" actions={actions}>
        <Difference key={queryString(query)} query={query} />
      </Page>
    );
  }
  return (
    <Page title="Compare">
      <Card flush class="roomy">
        <Loaded load={load}>
          {() =>
            others.length > 0 ? (
              <EmptyState title="Which run came before this one?" icon="compare" action={choice}>
                Steps are compared first. Operators, modules, kernels, copies, calls and ranges are
                matched by name, and ranked by the time gained or lost.
              </EmptyState>
            ) : (
              <EmptyState
                title="There is no other trace to compare with"
                icon="compare"
                command="warpglass view before.wg after.wg"
              >
                Add a second trace, or open both at once.
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
    </Page>
  );
}
