import type { Context } from './canvas';

export function fill(
  context: Context,
  color: string | CanvasPattern,
  x: number,
  y: number,
  width: number,
  height: number,
  alpha = 1,
) {
  context.fillStyle = color;
  context.globalAlpha = alpha;
  context.fillRect(x, y, width, height);
  context.globalAlpha = 1;
}

const hatches = new Map<string, CanvasPattern | null>();

/** Diagonal stripes, which say "nothing ran here" or "nothing is known here" without colour. */
export function hatch(context: Context, color: string): CanvasPattern | string {
  if (!hatches.has(color)) {
    const tile = Object.assign(document.createElement('canvas'), { width: 7, height: 7 });
    const pen = tile.getContext('2d');
    if (pen) {
      pen.strokeStyle = color;
      pen.lineWidth = 1.5;
      pen.stroke(new Path2D('M-1 8L8 -1M-1 1L1 -1M6 8L8 6'));
    }
    hatches.set(color, context.createPattern(tile, 'repeat'));
  }
  return hatches.get(color) ?? color;
}

const letterWidths = new Map<number, number>();

/** Writes as much of `text` as fits, in the current colour and the canvases' one font. */
export function fitText(context: Context, text: string, x: number, y: number, room: number) {
  let used = 0;
  let cut = 0;
  for (let at = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    let width = letterWidths.get(code);
    if (width === undefined)
      letterWidths.set(code, (width = context.measureText(text.charAt(at)).width));
    used += width;
    if (used <= room - 9) cut = at + 1;
    if (used <= room) continue;
    if (cut > 1) context.fillText(`${text.slice(0, cut)}…`, x, y, room);
    return;
  }
  context.fillText(text, x, y, room);
}
