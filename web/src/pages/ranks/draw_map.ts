/** Where the cells of the map of ranks lie, and how they are painted. */
import type { Row } from '../../table/model';
import { clamp } from '../../timeline/span';
import type { Context, Palette } from '../../ui/canvas';
import { fill } from '../../ui/paint';
import { rankLabel, type Grid } from './rank_grid';

export const MOST_BANDS = 128;
const [LEFT, TOP] = [80, 22];
const STEPS_Y = 8;
const [MOST_HEIGHT, MOST_BAND_HEIGHT, LABEL_HEIGHT] = [512, 24, 14];

export interface Place {
  band: number;
  column: number;
}

/** A grid as it lies in a canvas of some width. */
export class MapLayout {
  readonly bandHeight: number;
  readonly cellWidth: number;
  readonly height: number;

  constructor(
    readonly grid: Grid,
    readonly width: number,
  ) {
    this.bandHeight = Math.min(MOST_BAND_HEIGHT, Math.floor(MOST_HEIGHT / grid.bands.length));
    this.cellWidth = (width - LEFT) / grid.columns;
    this.height = TOP + grid.bands.length * this.bandHeight + LABEL_HEIGHT / 2;
  }

  boxOf({ band, column }: Place): [x: number, y: number, width: number, height: number] {
    const edge = (at: number) => Math.round(LEFT + at * this.cellWidth);
    const [gapX, gapY] = [Number(this.cellWidth > 8), Number(this.bandHeight > 8)];
    const width = edge(column + 1) - edge(column) - gapX;
    return [edge(column), TOP + band * this.bandHeight, width, this.bandHeight - gapY];
  }

  placeAt({ x, y }: { x: number; y: number }): Place {
    return {
      band: Math.floor((y - TOP) / this.bandHeight),
      column: Math.floor((x - LEFT) / this.cellWidth),
    };
  }

  rowAt({ band, column }: Place): Row | undefined {
    return this.grid.bands[band]?.cells[column];
  }
}

export const colorOf = ({ measure }: Grid, palette: Palette) =>
  measure === 'caused_wait_ns' ? palette.error : palette.accent;

/** An even axis, and the rank with the most, so that a straggler always has its name. */
function drawRankLabels(context: Context, { grid, bandHeight }: MapLayout, palette: Palette) {
  const write = (row: Row, band: number, color: string) => {
    context.fillStyle = color;
    context.fillText(rankLabel(row), 0, TOP + (band + 0.5) * bandHeight, LEFT - 6);
  };
  const stride = bandHeight >= LABEL_HEIGHT ? 1 : 2 ** Math.ceil(Math.log2(24 / bandHeight));
  const { top } = grid;
  for (const [band, { first }] of grid.bands.entries()) {
    const isInTheWay = top && Math.abs(top.band - band) * bandHeight < LABEL_HEIGHT;
    if (band % stride === 0 && !isInTheWay) write(first, band, palette['text-soft']);
  }
  if (top) write(top.row, top.band, colorOf(grid, palette));
}

function drawStepLabels(context: Context, layout: MapLayout, palette: Palette) {
  const cells = layout.grid.bands[0]?.cells ?? [];
  const labels = cells.map((row) => row.text('step') || row.shown('start_ns', 'duration'));
  const widest = Math.max(...labels.map((label) => context.measureText(label).width));
  const stride = Math.ceil((widest + 12) / layout.cellWidth);
  context.fillStyle = palette['text-soft'];
  context.fillText(cells[0]?.cell('step') === null ? 'Time' : 'Step', 0, STEPS_Y);
  for (const [column, label] of labels.entries()) {
    const [x] = layout.boxOf({ band: 0, column });
    if (column % stride === 0 && x + widest < layout.width) context.fillText(label, x + 1, STEPS_Y);
  }
}

export function drawMap(context: Context, layout: MapLayout, palette: Palette) {
  const { grid } = layout;
  const [least, most] = grid.scale;
  for (const [band, { cells }] of grid.bands.entries()) {
    for (const [column, row] of cells.entries()) {
      const box = layout.boxOf({ band, column });
      const share = ((row.number(grid.measure) ?? 0) - least) / Math.max(1, most - least);
      fill(context, palette.sunken, ...box);
      fill(context, colorOf(grid, palette), ...box, clamp(share, 0, 1));
    }
  }
  drawRankLabels(context, layout, palette);
  drawStepLabels(context, layout, palette);
}
