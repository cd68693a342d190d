/** The twin of src/analysis/timeline/statistics.cpp. tests/browser/export.test.ts compares them. */
import type { TraceEvent, Track, Tracks } from '../api/timeline_types';
import type { Cell, Histogram, Report, Unit } from '../api/types';
import { groupBy } from '../text/names';
import { firstWhere, lengthOf, spanOf, type Span } from '../timeline/span';

const BINS = 40;

export const durationOf = (event: TraceEvent) => event.end_ns - event.start_ns;
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const rising = (numbers: number[]) => numbers.sort((a, b) => a - b);
const clipped = (part: Span, to: Span): Span => ({
  from: Math.max(part.from, to.from),
  to: Math.min(part.to, to.to),
});

function section(key: string, units: Record<string, Unit>, rows: Cell[][]) {
  const columns = Object.entries(units).map(([name, unit]) => ({
    name,
    unit,
    priority: 'normal' as const,
  }));
  const table = { columns, rows, offset: 0, total: rows.length, notes: [] };
  return { key, title: '', shape: 'table' as const, table };
}

/** The time within `span` that any of the parts covers. */
function covered(parts: Span[], span: Span): number {
  let [total, reached] = [0, span.from];
  for (const part of [...parts].sort((a, b) => a.from - b.from)) {
    const end = Math.min(part.to, span.to);
    total += Math.max(0, end - Math.max(reached, part.from));
    reached = Math.max(reached, end);
  }
  return total;
}

function nameRow(events: TraceEvent[], span: Span): Cell[] {
  const { name = '', kind = 'kernel' } = events[0] ?? {};
  const ended = events.filter(({ open }) => !open);
  const within = ended.map((event) => lengthOf(clipped(spanOf(event), span)));
  const isCut = kind === 'idle' || kind === 'busy' || kind === 'cpu';
  const times = rising(isCut ? within : ended.map(durationOf));
  const figures = [
    sum(times),
    Math.round(sum(times) / times.length),
    times[0],
    times.at(-1),
    sum(within),
  ];
  return [
    name,
    kind,
    events.length,
    ...figures.map((ns) => (times.length > 0 ? (ns ?? null) : null)),
  ];
}

function trackRow(track: Track, events: TraceEvent[], all: Tracks, span: Span): Cell[] {
  const group = all.groups.find(({ id }) => id === track.group);
  const busy = events.map(spanOf);
  const missed = all.capture_off
    .filter(({ process }) => process === null || process === track.process)
    .map(spanOf);
  const missedNs = covered(missed, span);
  const share = (covered([...busy, ...missed], span) - missedNs) / (lengthOf(span) - missedNs);
  const name = `${group?.name}: ${track.name}${track.detail && `, ${track.detail}`}`;
  return [name, events.length, covered(busy, span), Number.isFinite(share) ? share : null];
}

export function spanReport(events: TraceEvent[], chosen: Track[], all: Tracks, span: Span): Report {
  const byTrack = new Map(chosen.map(({ id }) => [id, [] as TraceEvent[]]));
  for (const event of events) {
    if (event.start_ns < span.to && (event.end_ns > span.from || event.start_ns >= span.from))
      byTrack.get(event.track)?.push(event);
  }
  const names = groupBy([...byTrack.values()].flat(), ({ kind, name }) => `${kind} ${name}`)
    .map((group) => nameRow(group, span))
    .sort(
      (a, b) => Number(b[3] ?? -1) - Number(a[3] ?? -1) || (String(a[0]) < String(b[0]) ? -1 : 1),
    );
  const times = ['total_ns', 'mean_ns', 'min_ns', 'max_ns', 'within_ns'];
  const ofTimes = Object.fromEntries(times.map((name) => [name, 'duration' as const]));
  return {
    notes: [],
    sections: [
      section('names', { name: 'name', kind: 'plain', count: 'count', ...ofTimes }, names),
      section(
        'tracks',
        { name: 'name', count: 'count', busy_ns: 'duration', busy: 'share' },
        chosen.map((track) => trackRow(track, byTrack.get(track.id) ?? [], all, span)),
      ),
    ],
  };
}

export function histogramOf(launches: TraceEvent[]): Histogram {
  const durations = rising(launches.map(durationOf));
  const [min_ns = null, max_ns = null] = [durations[0], durations.at(-1)];
  if (min_ns === null || max_ns === null)
    return { count: 0, min_ns, max_ns, scale: 'linear', edges_ns: [], counts: [] };
  const log = max_ns > 20 * min_ns;
  const base = Math.max(min_ns, 1);
  const edge = (bin: number) =>
    log && bin > 0
      ? Math.round(base * ((max_ns + 1) / base) ** (bin / BINS))
      : min_ns + Math.floor(((max_ns + 1 - min_ns) * bin) / BINS);
  const edges_ns = [...new Set(Array.from({ length: BINS + 1 }, (_, bin) => edge(bin)))];
  const before = edges_ns.map((ns) => firstWhere(durations, (duration) => duration >= ns));
  const counts = before.slice(1).map((count, bin) => count - (before[bin] ?? 0));
  return {
    count: durations.length,
    min_ns,
    max_ns,
    scale: log ? 'log' : 'linear',
    edges_ns,
    counts,
  };
}
