/** The rows of the view `ledger`, as a history for each GPU. */
import type { Table } from '../../api/types';
import { rowsOf } from '../../table/model';
import { groupBy } from '../../text/names';
import { memoryParts } from '../../ui/colors';

/** It stands until the next one. */
export interface Moment {
  time: number;
  total: number;
  /** What the job could not do without, by which the server finds the peak. */
  needed: number;
  /** In the order of `memoryParts`. */
  parts: number[];
  failed: boolean;
}

export interface Ledger {
  device: number;
  ranks: string;
  capacity: number | null;
  moments: Moment[];
  failed: boolean;
  mostTotal: number;
  mostNeeded: number;
}

const NEEDED_PARTS = memoryParts.findIndex(({ column }) => column === 'buffer_bytes') + 1;

const sum = (numbers: number[]) => numbers.reduce((all, one) => all + one, 0);

export const isCut = (table: Table) => table.total !== table.rows.length;

export function ledgersOf(table: Table): Ledger[] {
  const devices = groupBy(rowsOf(table), (row) => row.text('device'));
  // The last GPU of a cut table may lack its end.
  if (isCut(table)) devices.pop();
  return devices.map((rows) => {
    const moments = rows.map((row) => {
      const parts = memoryParts.map(({ column }) => row.number(column) ?? 0);
      return {
        time: Math.max(0, row.number('time_ns') ?? 0),
        total: row.number('total_bytes') ?? 0,
        needed: sum(parts.slice(0, NEEDED_PARTS)),
        parts,
        failed: !!row.cell('failed'),
      };
    });
    return {
      device: rows[0]?.number('device') ?? 0,
      ranks: rows[0]?.text('ranks') ?? '',
      capacity: rows[0]?.number('capacity_bytes') ?? null,
      moments,
      failed: moments.some(({ failed }) => failed),
      mostTotal: Math.max(...moments.map(({ total }) => total)),
      mostNeeded: Math.max(...moments.map(({ needed }) => needed)),
    };
  });
}

/** Those that ran out of memory first, and then those that needed most. */
export function byUrgency(ledgers: Ledger[]): Ledger[] {
  return [...ledgers].sort(
    (a, b) => Number(b.failed) - Number(a.failed) || b.mostNeeded - a.mostNeeded,
  );
}

export function gpuLabel({ device, ranks }: Ledger): string {
  return `GPU ${device}${ranks && ` (${ranks.includes(',') ? 'ranks' : 'rank'} ${ranks})`}`;
}

/** The top of a moment's lowest `count` parts. A part below zero cannot be stacked. */
export const heightOf = ({ parts }: Moment, count = parts.length) =>
  sum(parts.slice(0, count).map((bytes) => Math.max(0, bytes)));

/** A job that uses less of its GPU than this would be a sliver under the line of the capacity. */
const LEAST_FILL = 0.25;

/** The most bytes that the charts must have room for. They share it, so that GPUs compare. */
export function ceilingOf(ledgers: Ledger[]): number {
  const ceilings = ledgers.map(({ moments, capacity }) => {
    const most = Math.max(...moments.map((moment) => heightOf(moment)));
    return capacity !== null && most >= LEAST_FILL * capacity ? Math.max(most, capacity) : most;
  });
  return Math.max(1, ...ceilings);
}

/** The index of the moment that stands at `time`, or 0 before the first. */
export function standingAt(moments: Moment[], time: number): number {
  const next = moments.findIndex((moment) => moment.time > time);
  return Math.max(0, (next < 0 ? moments.length : next) - 1);
}

/** A failure or a peak may last far less than a pixel, so one within `slack` of `time` wins. */
export function pointedAt(moments: Moment[], time: number, slack: number): number {
  const weight = (index: number) =>
    moments[index]?.failed ? Infinity : (moments[index]?.needed ?? 0);
  let best = standingAt(moments, time);
  const last = standingAt(moments, time + slack);
  for (let index = standingAt(moments, time - slack); index <= last; index++) {
    if (weight(index) > weight(best)) best = index;
  }
  return best;
}
