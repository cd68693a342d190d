import { rowsOf, type Row } from '../table/model';
import { counted, formatCount } from '../text/format';
import { useAnswer, useTrace } from '../trace/context';
import { FilterBar, useFilters } from '../trace/filters';
import { SummaryTable } from '../trace/summary_table';
import { ALL_ROWS, useView, ViewCsv } from '../trace/view_card';
import { Badge, type Tone } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card, Facts, Page, toneIcons } from '../ui/layout';
import { Prose } from '../ui/prose';
import { EmptyState, Loaded } from '../ui/states';
import { SpanLink } from './cells';

const toneOf = (row: Row): Tone =>
  row.text('severity') === 'error'
    ? 'error'
    : row.text('severity') === 'warning'
      ? 'warning'
      : 'info';

function Diagnostic({ row }: { row: Row }) {
  const count = row.number('count') ?? 1;
  return (
    <li class={`diagnostic tone-${toneOf(row)}`}>
      <Icon name={toneIcons[toneOf(row)]} size={16} />
      <div class="grow">
        <div class="row">
          <code>{row.shown('code')}</code>
          <Badge tone={toneOf(row)}>{row.shown('severity')}</Badge>
          <span class="faint">
            {[
              count > 1 && counted(count, 'time'),
              row.cell('process') !== null && `process ${row.shown('process')}`,
              row.cell('rank') !== null && `rank ${row.shown('rank')}`,
            ]
              .filter(Boolean)
              .join(' · ')}
          </span>
        </div>
        <p class="soft wrap">
          <Prose text={row.text('message')} />
        </p>
      </div>
      <SpanLink row={row} start="start_ns" length="" />
    </li>
  );
}

export function DiagnosticsPage() {
  const trace = useTrace();
  const diagnostics = useView('diagnostics', { limit: ALL_ROWS });
  const { filters, remark } = useFilters(['process']);
  const ofSummary = { summary: useAnswer('summary', filters).value, query: filters, hint: remark };
  const counts = Object.entries(trace.rows).filter(([, count]) => count);
  return (
    <Page title="Diagnostics" layout="narrow" actions={<FilterBar />}>
      <Card
        title="Messages"
        hint={remark || 'What was dropped, refused, corrected or unavailable'}
        flush
        actions={<ViewCsv view="diagnostics" query={filters} />}
      >
        <Loaded load={diagnostics}>
          {(table) =>
            table.rows.length === 0 ? (
              <EmptyState title="Nothing to report" icon="check" tone="good">
                The trace names nothing that was lost or left out
                {diagnostics.isFiltered && ' in these processes'}.
              </EmptyState>
            ) : (
              <ul class="items">
                {rowsOf(table).map((row, index) => (
                  <Diagnostic key={index} row={row} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <SummaryTable {...ofSummary} title="What profiling cost" section="costs" />
      <SummaryTable
        {...ofSummary}
        title="Capture windows"
        section="windows"

        pageRows={15}
        actions={(row) => <SpanLink row={row} start="start_ns" length="duration_ns" />}
      />
      <Card
        title="What the trace holds"
        hint="Rows of each table, in the whole trace"
        class="row-counts"
      >
        <Facts facts={counts.map(([name, count]) => [name, formatCount(count ?? 0)])} />
      </Card>
    </Page>
  );
}
