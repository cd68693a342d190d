import type { EventDetail } from '../api/timeline_types';
import { formatCell, heading } from '../table/model';
import { formatDuration, formatShare, formatTime } from '../text/format';
import { idleCause } from '../ui/colors';
import { wallLabel } from './ticks';

type Facts = [label: string, value: string][];

const SAID_ELSEWHERE = [
  'name',
  'start_ns',
  'end_ns',
  'time_ns',
  'call_start_ns',
  'call',
  'stack',
  'origin',
  'occupancy_limit',
];
const OF_THE_PLACE = ['device', 'stream', 'process', 'thread', 'correlation'];

/** An event's fields as a person reads them: when and where it ran, and what it was. */
export function eventFacts(
  { event, fields }: EventDetail,
  wallOrigin: bigint | null,
  rank: number | null,
): { when: Facts; what: Facts } {
  const value = (name: string) => fields.find((field) => field.name === name)?.value;
  const when: Facts = [];
  const what: Facts = [];
  if (event.kind !== 'mark')
    when.push([
      'Duration',
      event.open ? 'It never ended' : formatDuration(event.end_ns - event.start_ns),
    ]);
  when.push(['Start', formatTime(event.start_ns)]);
  if (wallOrigin !== null) when.push(['Wall clock', wallLabel(wallOrigin, event.start_ns)]);
  const called = value('call_start_ns');
  if (typeof called === 'number' && called <= event.start_ns)
    when.push(['After its call', formatDuration(event.start_ns - called)]);
  if (rank !== null) when.push(['Rank', String(rank)]);

  for (const { name, value: cell, unit } of fields) {
    if (SAID_ELSEWHERE.includes(name) || cell === event.kind || /_[yz]$/.test(name)) continue;
    const stem = name.slice(0, -2);
    if (name.endsWith('_x')) {
      what.push([
        heading(stem),
        ['x', 'y', 'z'].map((axis) => value(`${stem}_${axis}`) ?? 1).join(' × '),
      ]);
    } else if (name === 'occupancy' && typeof cell === 'number') {
      const limit = value('occupancy_limit');
      what.push([
        'Occupancy',
        `${formatShare(cell)} at most${limit && cell < 1 ? `, limited by ${limit}` : ''}`,
      ]);
    } else if (name === 'cause') {
      what.push(['Cause', idleCause(String(cell)).meaning || String(cell)]);
    } else {
      const isSize = name.endsWith('bytes');
      (OF_THE_PLACE.includes(name) ? when : what).push([
        heading(name),
        formatCell(cell, isSize ? 'bytes' : unit),
      ]);
    }
  }
  const bytes = value('bytes');
  if (typeof bytes === 'number' && event.end_ns > event.start_ns) {
    what.push(['Bandwidth', formatCell((bytes * 1e9) / (event.end_ns - event.start_ns), 'rate')]);
  }
  return { when, what };
}
