/** Turns the views `source`, `instructions` and `blocks` into two listings that are linked. */
import type { Query } from '../../app/route';
import { heading, type Row } from '../../table/model';
import { inert, placeOf } from '../../text/names';
import { MachineText, SourceText } from './highlight';
import type { Line } from './listing';

export interface Place {
  file: string;
  line: number | null;
  address: number | null;
}

export const isAt = (row: Row, place: Place) =>
  place.line !== null && row.number('line') === place.line && row.text('file') === place.file;
export const lineQuery = (row: Row): Query => ({
  file: row.text('file'),
  line: row.number('line'),
  address: null,
});

const hex = (row: Row, name: string) => (row.number(name) ?? 0).toString(16).padStart(4, '0');

export const FIGURES = [
  'cycles',
  'instructions',
  'executions',
  'active_threads',
  'memory_latency_cycles',
  'sectors_ratio',
  'bank_conflict_ratio',
  'divergence',
  'samples',
  'stall',
];

function tipOf(row: Row): string {
  return FIGURES.filter((name) => row.cell(name) !== null)
    .map((name) => `${heading(name)}: ${row.shown(name)}`)
    .join('\n');
}

export function sourceLines(source: Row[], place: Place, go: (query: Query) => void): Line[] {
  return source.flatMap((row, index) => {
    const before = source[index - 1];
    const line: Line = {
      gutter: row.shown('line'),
      text: <SourceText text={row.text('text')} />,
      remark: row.shown('cause'),
      share: row.number('share'),
      tip: tipOf(row),
      mark: isAt(row, place) ? 'current' : undefined,
      pick: () => go(lineQuery(row)),
    };
    const sameFile = before?.text('file') === row.text('file');
    if (sameFile && before.number('line') === (row.number('line') ?? 0) - 1) return line;
    return [
      {
        heading: true,
        gutter: '',
        text: sameFile ? '…' : placeOf(row.text('file'), null),
        tip: inert(row.text('file')),
        remark: '',
        share: null,
      },
      line,
    ];
  });
}

export function machineLines(
  instructions: Row[],
  blocks: Row[],
  place: Place,
  go: (query: Query) => void,
): Line[] {
  const blockAt = new Map(blocks.map((block) => [block.number('block'), block]));
  let lastRemark = '';
  return instructions.flatMap((row, index) => {
    const startsBlock = instructions[index - 1]?.cell('block') !== row.cell('block');
    // An unrolled loop would repeat one remark down the page.
    if (startsBlock) lastRemark = '';
    const remark = row.shown('cause') === lastRemark ? '' : row.shown('cause');
    lastRemark = remark || lastRemark;
    const line: Line = {
      gutter: hex(row, 'address'),
      text: <MachineText text={row.text('text')} />,
      remark,
      share: row.number('share'),
      tip: [placeOf(row.text('file'), row.number('line')), row.shown('inlined_at'), tipOf(row)]
        .filter(Boolean)
        .join('\n'),
      mark:
        row.number('address') === place.address
          ? 'current'
          : isAt(row, place)
            ? 'linked'
            : undefined,
      pick: () => go({ ...lineQuery(row), address: row.number('address') }),
    };
    const block = blockAt.get(row.number('block'));
    if (!block || !startsBlock) return line;
    const runs =
      block.cell('executions') === null ? '' : `, run ${block.shown('executions')} times`;
    return [
      {
        heading: true,
        gutter: '',
        text: `Block ${hex(block, 'block')}${runs}`,
        remark: block.shown('cause'),
        share: block.number('share'),
        tip: tipOf(block),
      },
      line,
    ];
  });
}

/** The chosen line, or else the hottest of those that are linked to it. */
export function focusOf(lines: Line[]): number {
  const rank = (line: Line | undefined) =>
    line?.mark === 'current' ? 2 : line?.mark ? (line.share ?? 0) : -1;
  return lines.reduce((best, line, index) => (rank(line) > rank(lines[best]) ? index : best), -1);
}
