import type { EventName, Loss, TraceEvent, Track } from '../api/timeline_types';
import { bucketAt, edgeOf, eventsIn, placeIn } from './coverage';
import { AXIS_HEIGHT } from './lanes';
import { dataOf, type Scene } from './scene';
import { readingOf, type Reading } from './series';
import { firstWhere, lengthOf, timeAt, type Span } from './span';

/** What lies at a point. A `crowd` is a pixel that holds events too small to tell apart. */
export type Hit =
  | {
      type: 'event';
      event: TraceEvent;
      /** How many of its row start when it does. */ ties: number;
    }
  | {
      type: 'crowd';
      track: string;
      /** Null in a folded track, whose rows are drawn as one. */
      row: number | null;
      span: Span;
      busy: number;
      count: number;
      blurred: boolean;
      longest: EventName;
    }
  | { type: 'reading'; track: Track; reading: Reading }
  | { type: 'loss'; loss: Loss }
  | { type: 'off' };

const REACH_PIXELS = 3;

function hitInTrack(scene: Scene, time: number, pixelNs: number, y: number): Hit | null {
  const { lane, row: index = 0 } = scene.screen.rowAt(y) ?? {};
  const { data } = scene;
  const content = dataOf(scene, lane?.track?.id);
  if (!lane?.track || !content || !data) return null;
  if (!('rows' in content)) {
    const reading = readingOf(content, data, time, time + pixelNs);
    return reading && { type: 'reading', track: lane.track, reading };
  }
  const row = content.rows[index];
  if (!row) return null;
  const track = lane.track.id;

  let nearest: { hit: Hit; distance: number } | undefined;
  const reach = REACH_PIXELS * pixelNs;
  const [first, last] = eventsIn(row, { from: time - reach, to: time + reach });
  const { start_ns: starts, end_ns: ends } = row.events;
  const distanceOf = (at: number) => Math.max(0, (starts[at] ?? 0) - time, time - (ends[at] ?? 0));
  // Of events that are equally near, the last is drawn on top.
  let best = first;
  for (let at = first; at < last; at++) if (distanceOf(at) <= distanceOf(best)) best = at;
  const name = first < last && data.names[row.events.name[best] ?? -1];
  if (name) {
    const event = { ...name, track, ...placeIn(row.events, best, index) };
    const ties = firstWhere(starts, (ns) => ns > event.start_ns) - best + event.nth;
    nearest = { hit: { type: 'event', event, ties }, distance: distanceOf(best) };
  }
  for (let offset = -REACH_PIXELS; row.buckets && offset <= REACH_PIXELS; offset++) {
    const distance = Math.abs(offset * pixelNs);
    const at = bucketAt(data, time + offset * pixelNs);
    const longest = data.names[row.buckets.name[at] ?? -1];
    if (!longest || (nearest && nearest.distance <= distance)) continue;
    const hit: Hit = {
      type: 'crowd',
      track,
      row: lane.folded ? null : index,
      span: { from: edgeOf(data, at), to: edgeOf(data, at + 1) },
      busy: (row.buckets.busy[at] ?? 0) / 1000,
      count: row.buckets.count[at] ?? 0,
      blurred: row.buckets.blurred,
      longest,
    };
    nearest = { hit, distance };
  }
  return nearest?.hit ?? null;
}

export function hitAt(scene: Scene, x: number, y: number): Hit | null {
  const time = timeAt(scene.view, x / scene.width);
  const pixelNs = lengthOf(scene.view) / scene.width;
  const hit = y < AXIS_HEIGHT ? null : hitInTrack(scene, time, pixelNs, y);
  if (hit) return hit;
  const holds = (pixels: number) => (span: { start_ns: number; end_ns: number }) =>
    time >= span.start_ns - pixels * pixelNs && time <= span.end_ns + pixels * pixelNs;
  const loss = scene.tracks.losses.find(holds(12));
  if (loss) return { type: 'loss', loss };
  const process = scene.screen.rowAt(y)?.lane.track?.process;
  return scene.tracks.capture_off.some(
    (off) => holds(0)(off) && (off.process === null || off.process === process),
  )
    ? { type: 'off' }
    : null;
}
