import type { ComponentType } from 'preact';
import { ComparePage } from '../pages/compare';
import { CountersPage } from '../pages/counters/counters_page';
import { DiagnosticsPage } from '../pages/diagnostics';
import { FlamePage } from '../pages/flame/flame_page';
import { KernelsPage } from '../pages/kernels/kernels_page';
import { MemoryPage } from '../pages/memory/memory_page';
import { ModulesPage } from '../pages/model/modules_page';
import { OperatorsPage } from '../pages/model/operators_page';
import { RanksPage } from '../pages/ranks/ranks_page';
import { SourcePage } from '../pages/source/source_page';
import { SqlPage } from '../pages/sql/sql_page';
import { SummaryPage } from '../pages/summary/summary_page';
import { CallsPage, DevicesPage, RangesPage } from '../pages/view_pages';
import { TimelinePage } from '../timeline/timeline_page';

export interface TracePage {
  /** The last part of its path. Links that people have kept depend on it. */
  key: string;
  label: string;
  Page: ComponentType;
  needsServer?: boolean;
}

export const tracePages: TracePage[] = [
  { key: 'summary', label: 'Summary', Page: SummaryPage },
  { key: 'timeline', label: 'Timeline', Page: TimelinePage },
  { key: 'kernels', label: 'Kernels', Page: KernelsPage },
  { key: 'operators', label: 'Operators', Page: OperatorsPage },
  { key: 'modules', label: 'Modules', Page: ModulesPage },
  { key: 'api', label: 'API calls', Page: CallsPage },
  { key: 'memory', label: 'Memory', Page: MemoryPage },
  { key: 'ranges', label: 'Ranges', Page: RangesPage },
  { key: 'devices', label: 'Devices', Page: DevicesPage },
  { key: 'ranks', label: 'Ranks', Page: RanksPage },
  { key: 'counters', label: 'Counters', Page: CountersPage },
  { key: 'source', label: 'Source', Page: SourcePage },
  { key: 'flame', label: 'Flame graph', Page: FlamePage },
  { key: 'compare', label: 'Compare', Page: ComparePage, needsServer: true },
  { key: 'sql', label: 'SQL', Page: SqlPage, needsServer: true },
  { key: 'diagnostics', label: 'Diagnostics', Page: DiagnosticsPage },
];
