/** The view `rank-steps` as a grid that fits on a screen. */
import type { Row } from '../../table/model';

/** Each column that the map can show, with its label. */
export const measures = [
  ['caused_wait_ns', 'Made others wait'],
  ['wait_ns', 'Waited'],
  ['compute_ns', 'Computed'],
  ['transfer_ns', 'Transferred'],
] as const;
export type Measure = (typeof measures)[number][0];

/** One line of the map, for one rank or for several that follow one another. */
export interface Band {
  /** A row of its first rank. */
  first: Row;
  /** For each column, the row of its rank with the most. A mean would hide one slow rank. */
  cells: Row[];
}

export interface Grid {
  measure: Measure;
  ranks: number;
  columns: number;
  ranksInBand: number;
  bands: Band[];
  /** What the palest and the strongest colour stand for. The first step may lie beyond. */
  scale: [least: number, most: number];
  /** The rank with the most over all steps, if any has some. */
  top: { row: Row; band: number } | null;
}

export const rankLabel = (row: Row) =>
  row.cell('rank') === null ? `Process ${row.text('process')}` : `Rank ${row.text('rank')}`;

export function stepLabel(row: Row): string {
  const [step, steps] = [row.number('step'), row.number('steps') ?? 1];
  if (step === null) return `From ${row.shown('start_ns', 'duration')}`;
  return steps > 1 ? `Steps ${step} to ${step + steps - 1}` : `Step ${step}`;
}

/** `rows` come rank by rank, each with the same steps. */
export function gridOf(rows: Row[], measure: Measure, mostBands: number): Grid {
  const valueOf = (row: Row) => row.number(measure) ?? 0;
  const secondRank = rows.findIndex((row) =>
    ['process', 'device'].some((name) => row.cell(name) !== rows[0]?.cell(name)),
  );
  const columns = Math.max(1, secondRank > 0 ? secondRank : rows.length);
  const ranks = Math.ceil(rows.length / columns);
  const ranksInBand = Math.ceil(ranks / mostBands);
  const grid: Grid = { measure, ranks, columns, ranksInBand, bands: [], scale: [0, 0], top: null };
  let [total, mostInRank] = [0, 0];
  for (const [at, row] of rows.entries()) {
    const [band, column] = [Math.floor(at / columns / ranksInBand), at % columns];
    const { cells } = (grid.bands[band] ??= { first: row, cells: [] });
    const [held, value] = [cells[column], valueOf(row)];
    if (!held || value > valueOf(held)) cells[column] = row;
    total = value + (column > 0 ? total : 0);
    if (total > mostInRank) [mostInRank, grid.top] = [total, { row, band }];
  }
  // Ranks compute about equally long, so a scale from 0 would hide one that is a fifth slower.
  // The first step warms up, and may take so long that all others would be pale beside it.
  const skipped = Number(columns > 2 && rows[0]?.cell('step') === 1);
  const values = grid.bands.flatMap(({ cells }) => cells.slice(skipped).map(valueOf));
  const most = values.reduce((a, b) => Math.max(a, b), 0);
  const least = values.reduce((a, b) => Math.min(a, b), most);
  return { ...grid, scale: [least < most ? least : 0, most] };
}
