/** What lies over the tracks: the axis, lost data, and the selection with its arrows. */
import type { TraceEvent } from '../api/timeline_types';
import { formatDuration } from '../text/format';
import type { Context } from '../ui/canvas';
import { fill, hatch } from '../ui/paint';
import { withArrows, type Collective, type Side, type Sight } from './collective';
import { AXIS_HEIGHT } from './lanes';
import { xOf, type Scene } from './scene';
import { clamp, lengthOf } from './span';
import type { Tick } from './ticks';

/** The selected span's length, and where on the axis it stands. */
function spanTag(context: Context, scene: Scene) {
  const { span, view, width } = scene;
  if (!span || span.to < view.from || span.from > view.to) return null;
  const [left, right] = [Math.round(xOf(scene, span.from)), Math.round(xOf(scene, span.to))];
  const label = formatDuration(lengthOf(span));
  const size = context.measureText(label).width + 14;
  const x = clamp((Math.max(0, left) + Math.min(width, right) - size) / 2, 0, width - size);
  return { left, right, label, x, size };
}

export function drawAxis(context: Context, scene: Scene, ticks: Tick[]) {
  const { palette, width } = scene;
  fill(context, palette.surface, 0, 0, width, AXIS_HEIGHT);
  fill(context, palette['line-strong'], 0, AXIS_HEIGHT - 1, width, 1);
  const tag = spanTag(context, scene);
  for (const { time, label } of ticks) {
    const x = Math.round(xOf(scene, time));
    fill(context, palette['line-strong'], x, 8, 1, AXIS_HEIGHT - 8);
    context.fillStyle = palette['text-soft'];
    const end = x + 8 + context.measureText(label).width;
    if (end < width && !(tag && end > tag.x && x < tag.x + tag.size))
      context.fillText(label, x + 5, 14);
  }
}

export function drawLosses(context: Context, scene: Scene) {
  for (const loss of scene.tracks.losses) {
    const color = loss.severity === 'error' ? scene.palette.error : scene.palette.warning;
    const left = Math.min(scene.width - 1, Math.round(xOf(scene, loss.start_ns)));
    if (loss.start_ns > scene.view.to || loss.end_ns < scene.view.from) continue;
    const size = Math.max(1, xOf(scene, loss.end_ns) - left);
    fill(context, hatch(context, color), left, AXIS_HEIGHT, size, scene.screen.height, 0.16);
    fill(context, color, left, AXIS_HEIGHT, 1, scene.screen.height, 0.6);
    fill(context, color, left, AXIS_HEIGHT - 3, size, 3);
    context.fill(new Path2D(`M${clamp(left, 6, scene.width - 6)} ${AXIS_HEIGHT - 10}l6 10h-12z`));
  }
}

export function drawSpan(context: Context, scene: Scene) {
  const tag = spanTag(context, scene);
  if (!tag) return;
  const { palette, screen } = scene;
  const { left, right, label, x, size } = tag;
  fill(context, palette.accent, left, 0, right - left, screen.height, 0.1);
  fill(context, palette.accent, left, 0, 1, screen.height);
  fill(context, palette.accent, right, 0, 1, screen.height);
  context.beginPath();
  context.roundRect(x, 4, size, 18, 4);
  context.fill();
  context.fillStyle = palette['on-accent'];
  context.fillText(label, x + 7, 13.5);
}

interface Box {
  left: number;
  right: number;
  top: number;
  height: number;
  /** Whether its lane is scrolled under the pinned ones or the axis. */
  covered: boolean;
}

function boxOf(scene: Scene, event: TraceEvent): Box | null {
  const { screen } = scene;
  const lane = screen.laneOf(event.track);
  if (!lane) return null;
  const left = Math.round(xOf(scene, event.start_ns));
  const right = Math.max(left + 2, Math.round(xOf(scene, event.end_ns)));
  const top = screen.rowY(lane, event.row);
  const covered = !screen.isFixed(lane) && top + lane.rowHeight / 2 < screen.top;
  return {
    left,
    right,
    top: covered ? screen.top - lane.rowHeight : top,
    height: lane.rowHeight - 1,
    covered,
  };
}

function drawArrow(context: Context, scene: Scene, from: Box, to: Box, ink = scene.palette.text) {
  const direction = Math.sign(to.top - from.top) || 1;
  const edge = (box: Box, side: number) =>
    Math.min(scene.screen.height, box.top + (side > 0 ? box.height : 0));
  const inset = (box: Box) => box.left + Math.min(6, (box.right - box.left) / 2);
  const [x0, y0, x1, y1] = [inset(from), edge(from, direction), inset(to), edge(to, -direction)];
  const bend = direction * Math.max(14, Math.abs(y1 - y0) / 2);
  const neck = y1 - 7 * direction;
  const curve = new Path2D(`M${x0} ${y0}C${x0} ${y0 + bend} ${x1} ${neck - bend} ${x1} ${neck}`);
  for (const [color, lineWidth] of [
    [scene.palette.surface, 3.5],
    [ink, 1.25],
  ] as const) {
    Object.assign(context, { strokeStyle: color, lineWidth });
    context.stroke(curve);
  }
  context.fillStyle = ink;
  context.fill(new Path2D(`M${x1} ${y1}L${x1 - 4} ${neck}h8z`));
}

function drawOutline(context: Context, scene: Scene, box: Box, lineWidth: number) {
  const { left, right, top, height, covered } = box;
  Object.assign(context, { strokeStyle: scene.palette.text, lineWidth });
  if (!covered)
    context.strokeRect(
      left - lineWidth / 2,
      top - lineWidth / 2,
      right - left + lineWidth - 1,
      height + lineWidth,
    );
}

function drawCollective(context: Context, scene: Scene, collective: Collective) {
  const placeOf = ({ event }: Side) => {
    const box = boxOf(scene, event);
    if (!box) return [];
    const sight: Sight = box.covered ? 'above' : box.top >= scene.screen.height ? 'below' : 'seen';
    return [{ ...box, sight }];
  };
  const [source] = placeOf(collective.source);
  if (!source) return;
  // The longest come first, or they would be drawn over the heads of the others.
  const lengthTo = (other: Box) => Math.abs(other.top - source.top);
  const others = withArrows(source, collective.others.flatMap(placeOf));
  for (const other of others.sort((a, b) => lengthTo(b) - lengthTo(a))) {
    // The arrow ends where that rank stops waiting. Folded into one lane, two ranks need none.
    const left = clamp(source.left, other.left, other.right);
    if (lengthTo(other) > 0)
      drawArrow(context, scene, source, { ...other, left }, scene.palette.error);
    drawOutline(context, scene, other, 1);
  }
  drawOutline(context, scene, source, 1);
}

export function drawSelection(context: Context, scene: Scene) {
  const box = scene.selected && boxOf(scene, scene.selected.event);
  if (!scene.selected || !box) return;
  for (const { relation, event } of scene.selected.related) {
    const other = boxOf(scene, event);
    if (!other) continue;
    if (relation === 'work') drawArrow(context, scene, box, other);
    else drawArrow(context, scene, other, box);
    drawOutline(context, scene, other, 1);
  }
  if (scene.collective) drawCollective(context, scene, scene.collective);
  drawOutline(context, scene, box, 2);
}
