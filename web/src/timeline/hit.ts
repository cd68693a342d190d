import type { EventName, Loss, TraceEvent, Track } from '../api/timeline_types';
import { bucketAt, eventsIn } from './coverage';
import { AXIS_HEIGHT } from './lanes';
import { dataOf, type Scene } from './scene';
import { readingOf, type Reading } from './series';
import { lengthOf, timeAt } from './span';

/** What lies at a point. A `crowd` is a pixel that holds events too small to tell apart. */
export type Hit =
  | { type: 'event'; event: TraceEvent }
  | {
      type: 'crowd';
      track: string;
      row: number;
      time: number;
      ns: number;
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
  const place = { track: lane.track.id, row: index };

  let nearest: { hit: Hit; distance: number } | undefined;
  const offer = (hit: Hit, distance: number) => {
    if (!nearest || distance < nearest.distance) nearest = { hit, distance };
  };
  const reach = REACH_PIXELS * pixelNs;
  const [first, last] = eventsIn(row, { from: time - reach, to: time + reach });
  for (let at = first; at < last; at++) {
    const [start_ns = 0, end_ns = 0] = [row.events.start_ns[at], row.events.end_ns[at]];
    const name = data.names[row.events.name[at] ?? -1];
    if (name)
      offer(
        { type: 'event', event: { ...name, ...place, start_ns, end_ns } },
        Math.max(0, start_ns - time, time - end_ns),
      );
  }
  const ns = (data.to_ns - data.from_ns) / data.buckets;
  for (let offset = -REACH_PIXELS; row.buckets && offset <= REACH_PIXELS; offset++) {
    const near = time + offset * pixelNs;
    const at = bucketAt(data, near);
    const longest = data.names[row.buckets.name[at] ?? -1];
    const [busy = 0, count = 0] = [row.buckets.busy[at], row.buckets.count[at]];
    const { blurred } = row.buckets;
    if (longest)
      offer(
        { type: 'crowd', ...place, time: near, ns, busy: busy / 1000, count, blurred, longest },
        Math.abs(near - time),
      );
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
