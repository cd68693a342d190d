import type { Query } from '../../app/route';
import type { Report, Table } from '../../api/types';
import { rowsOf, sectionOf } from '../../table/model';
import { useTrace } from '../../trace/context';
import { traceHref } from '../../trace/links';
import { Icon } from '../../ui/icon';
import { Card, Facts, Notice } from '../../ui/layout';
import { Prose } from '../../ui/prose';

export function MemoryLink({ query }: { query?: Query }) {
  return (
    <a class="button" href={traceHref(useTrace().id, 'memory', query)}>
      <Icon name="layers" /> Show the memory
    </a>
  );
}

function Lines({ table, query }: { table: Table; query?: Query }) {
  return (
    <div class="memory-lines">
      <Facts
        facts={rowsOf(table).map((row) => [row.shown('label'), <Prose text={row.text('text')} />])}
      />
      <MemoryLink query={query} />
    </div>
  );
}

export function OutOfMemory({ summary }: { summary: Report }) {
  const table = sectionOf(summary, 'out_of_memory');
  const [failure] = rowsOf(sectionOf(summary, 'failed_allocation'));
  if (!table) return null;
  return (
    <Notice tone="error">
      <Lines table={table} query={{ gpu: failure?.number('device') }} />
    </Notice>
  );
}

export function MemoryUse({ explanation }: { explanation: Report }) {
  const table = sectionOf(explanation, 'memory');
  if (!table) return null;
  return (
    <Card title="Memory">
      <Lines table={table} />
    </Card>
  );
}
