import { get } from '../api/client';
import type { TraceEvent } from '../api/timeline_types';
import { edgeOf, placeIn } from './coverage';
import { lengthOf, type Span } from './span';

const BUCKETS = 256;

/** The first or last event of a row that starts within `span`. Each request narrows it 256-fold. */
export async function outermostIn(
  path: 'api/traces/{}/timeline',
  place: { track: string; row: number },
  span: Span,
  last: boolean,
): Promise<TraceEvent | null> {
  while (span.to > span.from) {
    const data = await get(path, {
      from_ns: span.from,
      to_ns: span.to,
      buckets: BUCKETS,
      tracks: place.track,
    });
    const [track] = data.tracks;
    const row = track && 'rows' in track && track.rows[place.row];
    if (!row) return null;
    const { from, to } = span;
    if (!row.buckets) {
      const starts = (start: number) => start >= from && start < to;
      const at = last
        ? row.events.start_ns.findLastIndex(starts)
        : row.events.start_ns.findIndex(starts);
      const name = data.names[row.events.name[at] ?? -1];
      return name ? { ...name, track: place.track, ...placeIn(row.events, at, place.row) } : null;
    }
    const at = last
      ? row.buckets.count.findLastIndex(Boolean)
      : row.buckets.count.findIndex(Boolean);
    const name = data.names[row.buckets.name[at] ?? -1];
    if (!name) return null;
    span = { from: edgeOf(data, at), to: edgeOf(data, at + 1) };
    if (lengthOf(span) <= 1)
      return {
        ...name,
        track: place.track,
        row: place.row,
        nth: 0,
        start_ns: span.from,
        end_ns: span.from,
      };
  }
  return null;
}
