import type { Context } from '../ui/canvas';
import { fill, hatch } from '../ui/paint';
import { coverageOf } from './coverage';
import { drawEventRow } from './draw_events';
import { drawAxis, drawLosses, drawSelection, drawSpan } from './draw_overlays';
import type { Lane } from './lanes';
import { dataOf, xOf, type Scene } from './scene';
import { drawSeries } from './series';
import { ticksOf, type Tick } from './ticks';

/** Bars that stand on `bottom`. Any work at all shows as at least a pixel. */
export function drawShares(
  context: Context,
  color: string,
  shares: Float32Array,
  bottom: number,
  height: number,
) {
  const pixels = (x: number) => Math.ceil(Math.min(1, shares[x] ?? 0) * height - 1e-4);
  context.fillStyle = color;
  for (let x = 0, end = 1; x < shares.length; x = end++) {
    const size = shares[x] ? Math.max(1, pixels(x)) : 0;
    if (size === 0) continue;
    while (pixels(end) === size) end++;
    context.fillRect(x, bottom - size, end - x, size);
  }
}

function drawContent(context: Context, scene: Scene, lane: Lane) {
  const { screen, data } = scene;
  const content = dataOf(scene, lane.track?.id);
  if (!lane.track || !content || !data) return;
  if (!('rows' in content)) {
    return drawSeries(
      context,
      scene,
      lane.track,
      content,
      screen.rowY(lane, 0),
      lane.rowHeight + 2,
    );
  }
  const rows =
    lane.role === 'track' && lane.folded === false ? content.rows : content.rows.slice(0, 1);
  for (const [index, row] of rows.entries()) {
    const y = screen.rowY(lane, index);
    if (y > screen.height || y + lane.rowHeight < 0) continue;
    if (lane.role === 'group') {
      drawShares(
        context,
        scene.palette.bar,
        coverageOf(row, data, scene.view, scene.width).share,
        y + lane.rowHeight + 2,
        lane.rowHeight - 2,
      );
    } else {
      drawEventRow(context, scene, row, y, lane.rowHeight - 1, lane.track.kind === 'marks');
    }
  }
}

function drawLane(context: Context, scene: Scene, lane: Lane, ticks: Tick[]) {
  const { palette, width } = scene;
  const y = scene.screen.yOf(lane);
  fill(context, lane.role === 'group' ? palette.sunken : palette.surface, 0, y, width, lane.height);
  for (const { time } of ticks)
    fill(context, palette.line, Math.round(xOf(scene, time)), y, 1, lane.height, 0.6);
  for (const off of scene.tracks.capture_off) {
    if (off.process !== null && off.process !== lane.track?.process) continue;
    const left = xOf(scene, off.start_ns);
    fill(
      context,
      hatch(context, palette['line-strong']),
      left,
      y,
      xOf(scene, off.end_ns) - left,
      lane.height,
      0.55,
    );
  }
  fill(context, palette.line, 0, y + lane.height - 1, width, 1);
  drawContent(context, scene, lane);
}

export function drawScene(context: Context, scene: Scene) {
  const { screen, palette, width } = scene;
  const ticks = ticksOf(scene.view, width, scene.wallOrigin);
  // Backwards, so that the pinned lanes cover what scrolls under them.
  for (const lane of screen.lanes().reverse()) drawLane(context, scene, lane, ticks);
  fill(context, palette['line-strong'], 0, screen.top - 1, width, 1);
  drawSelection(context, scene);
  drawAxis(context, scene, ticks);
  drawLosses(context, scene);
  drawSpan(context, scene);
}
