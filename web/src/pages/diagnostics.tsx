import { rowsOf, sectionOf, type Row } from '../table/model';
import { TableCard } from '../table/table_card';
import { counted, formatCount } from '../text/format';
import { useAnswer, useTrace } from '../trace/context';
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
  const summary = useAnswer('summary').value;
  const counts = Object.entries(trace.rows).filter(([, count]) => count);
  return (
    <Page title="Diagnostics" layout="narrow">
      <Card
        title="Messages"
        hint="What was dropped, refused, corrected or unavailable"
        flush
        actions={<ViewCsv view="diagnostics" query={{}} />}
      >
        <Loaded load={diagnostics}>
          {(table) =>
            table.rows.length === 0 ? (
              <EmptyState title="Nothing to report" icon="check" tone="good">
                The trace names nothing that was lost or left out.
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
      <TableCard title="What profiling cost" table={sectionOf(summary, 'costs')} />
      <TableCard
        title="Capture windows"
        table={sectionOf(summary, 'windows')}
        pageRows={15}
        actions={(row) => <SpanLink row={row} start="start_ns" length="duration_ns" />}
      />
      <Card title="What the trace holds" hint="Rows of each table" class="row-counts">
        <Facts facts={counts.map(([name, count]) => [name, formatCount(count ?? 0)])} />
      </Card>
    </Page>
  );
}
