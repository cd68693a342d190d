import type { EventName, EventRow, Viewport } from '../api/timeline_types';
import { tidyName } from '../text/names';
import type { Context } from '../ui/canvas';
import { eventColor, idleCause, INK } from '../ui/colors';
import { fill, fitText, hatch } from '../ui/paint';
import { coverageOf, eventsIn, type Coverage } from './coverage';
import { xOf, type Scene } from './scene';
import { lengthOf } from './span';

/** Narrower events are drawn as coverage. */
export const WIDE_PIXELS = 2;

export function eventLabel({ kind, name }: EventName): string {
  return kind === 'idle' ? idleCause(name).label : kind === 'busy' ? 'Busy' : tidyName(name);
}

interface Look extends EventName {
  color: string;
  label: string;
  alpha: number;
}

let remembered: { data: Viewport; matches: Scene['matches']; looks: Look[] } | undefined;

function looksOf(data: Viewport, matches: Scene['matches']): Look[] {
  if (remembered?.data !== data || remembered.matches !== matches) {
    const looks = data.names.map((one) => ({
      ...one,
      color: eventColor(one),
      label: eventLabel(one),
      alpha: !matches || matches(one) ? 1 : 0.25,
    }));
    remembered = { data, matches, looks };
  }
  return remembered.looks;
}

/** A pale column says that something ran, and its solid part how much of the time. */
function drawColumns(
  context: Context,
  { share, name }: Coverage,
  looks: Look[],
  y: number,
  height: number,
) {
  const solidAt = (x: number) => Math.max(1, Math.round(Math.min(1, share[x] ?? 0) * height));
  const isEmpty = (x: number) => name[x] === -1;
  // A canvas call costs far more than its pixels, so alike neighbours are drawn as one.
  for (let left = 0, right = 1; left < name.length; left = right++) {
    const look = !isEmpty(left) && looks[name[left] ?? 0];
    if (!look) continue;
    const isAlike = (other: Look | undefined) =>
      other?.color === look.color && other.alpha === look.alpha;
    while (right < name.length && !isEmpty(right) && isAlike(looks[name[right] ?? 0])) right++;
    context.fillStyle = look.color;
    if (right > left + 1 || solidAt(left) < height) {
      // Alone, a pale column would be missed. A gap follows every kernel, and is no news.
      const alone = right <= left + 2 && isEmpty(left - 1) && isEmpty(right);
      context.globalAlpha = look.alpha * (look.kind === 'idle' ? 0.15 : alone ? 0.7 : 0.35);
      context.fillRect(left, y, right - left, height);
    }
    context.globalAlpha = look.alpha;
    for (let x = left, end = x + 1; x < right; x = end++) {
      const solid = solidAt(x);
      while (end < right && solidAt(end) === solid) end++;
      context.fillRect(x, y + height - solid, end - x, solid);
    }
  }
  context.globalAlpha = 1;
}

function drawMarks(
  context: Context,
  scene: Scene,
  row: EventRow,
  looks: Look[],
  y: number,
  height: number,
) {
  const [first, last] = eventsIn(row, scene.view);
  const middle = y + height / 2;
  for (let at = first; at < last; at++) {
    const look = looks[row.events.name[at] ?? -1];
    if (!look) continue;
    const x = xOf(scene, row.events.start_ns[at] ?? 0);
    context.globalAlpha = look.alpha;
    context.fillStyle = scene.palette['text-soft'];
    context.fill(new Path2D(`M${x} ${middle - 5}l4 5l-4 5l-4 -5z`));
    const room =
      Math.min(scene.width, xOf(scene, row.events.start_ns[at + 1] ?? Infinity)) - x - 16;
    if (room > 20) fitText(context, look.label, x + 8, middle + 0.5, room);
  }
  context.globalAlpha = 1;
}

export function drawEventRow(
  context: Context,
  scene: Scene,
  row: EventRow,
  y: number,
  height: number,
  areMarks: boolean,
) {
  const { data, view, width } = scene;
  if (!data) return;
  const looks = looksOf(data, scene.matches);
  if (areMarks && !row.buckets) return drawMarks(context, scene, row, looks, y, height);
  const wideNs = (WIDE_PIXELS * lengthOf(view)) / width;
  drawColumns(context, coverageOf(row, data, view, width, wideNs), looks, y, height);

  const [first, last] = eventsIn(row, view);
  for (let at = first; at < last; at++) {
    const start = row.events.start_ns[at] ?? 0;
    const end = row.events.end_ns[at] ?? 0;
    const look = looks[row.events.name[at] ?? -1];
    if (!look || end - start < wideNs) continue;
    const left = Math.max(-1, Math.round(xOf(scene, start)));
    const size = Math.min(width + 1, Math.round(xOf(scene, end))) - left;
    fill(context, look.color, left, y, size, height, look.alpha);
    if (size < 4) continue;
    if (look.kind === 'idle' || look.open)
      fill(context, hatch(context, '#fff'), left, y, size, height, 0.4 * look.alpha);
    fill(context, scene.palette.surface, left + size - 1, y, 1, height, 0.7);
    if (size < 26) continue;
    context.fillStyle = look.alpha < 1 ? scene.palette['text-faint'] : INK;
    // A narrow box would show nothing but the prefix that all of PyTorch's operators share.
    const label = size < 120 ? look.label.replace(/^aten::/, '') : look.label;
    fitText(context, label, left + 5, y + height / 2 + 0.5, size - 9);
  }
}
