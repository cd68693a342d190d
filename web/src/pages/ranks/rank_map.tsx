import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import type { Table } from '../../api/types';
import { navigate } from '../../app/router';
import { useSignal } from '../../app/signal';
import { rowsOf, type Row } from '../../table/model';
import { counted, formatDuration } from '../../text/format';
import { clamp } from '../../timeline/span';
import { useTrace } from '../../trace/context';
import { spanHref } from '../../trace/links';
import { beginFrame, palette, pointIn, useSize } from '../../ui/canvas';
import { Tooltip } from '../../ui/overlays';
import { colorOf, drawMap, MapLayout, MOST_BANDS, type Place } from './draw_map';
import { gridOf, measures, rankLabel, stepLabel, type Measure } from './rank_grid';

const MOVES: Partial<Record<string, Place>> = {
  ArrowUp: { band: -1, column: 0 },
  ArrowDown: { band: 1, column: 0 },
  ArrowLeft: { band: 0, column: -1 },
  ArrowRight: { band: 0, column: 1 },
};

function CellTip({ row, x, y }: { row: Row; x: number; y: number }) {
  return (
    <Tooltip x={x} y={y}>
      <strong>
        {rankLabel(row)} · {stepLabel(row)}
      </strong>
      {measures.map(([name, label]) => (
        <div key={name} class="row">
          <span class="grow soft">{label}</span>
          {row.shown(name) || '–'}
        </div>
      ))}
    </Tooltip>
  );
}

/** Ranks down and steps across. A steady straggler is a line, and a moving one scattered dots. */
export function RankMap({ table, measure }: { table: Table; measure: Measure }) {
  const { id } = useTrace();
  const box = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  // The cell under the pointer or the arrow keys, and where in the window its tooltip goes.
  const [cursor, setCursor] = useState<Place & { x: number; y: number }>();
  const colors = useSignal(palette);
  const grid = useMemo(() => gridOf(rowsOf(table), measure, MOST_BANDS), [table, measure]);
  const { width } = useSize(box);
  const layout = useMemo(() => new MapLayout(grid, width), [grid, width]);
  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, layout);
    if (context) drawMap(context, layout, colors);
  }, [layout, colors]);

  const placeOf = (event: MouseEvent) =>
    layout.placeAt(pointIn(event.currentTarget as Element, event));
  const open = (place: Place) => {
    const row = layout.rowAt(place);
    if (!row) return;
    const near = { device: row.text('device'), process: row.text('process') };
    navigate(spanHref(id, row.number('start_ns') ?? 0, row.number('end_ns') ?? 0, near));
  };
  const press = (event: KeyboardEvent) => {
    if (event.key === 'Enter' && cursor) return open(cursor);
    const move = MOVES[event.key];
    if (!move || event.altKey || event.metaKey) return;
    event.preventDefault();
    const place = cursor
      ? {
          band: clamp(cursor.band + move.band, 0, grid.bands.length - 1),
          column: clamp(cursor.column + move.column, 0, grid.columns - 1),
        }
      : { band: grid.top?.band ?? 0, column: 0 };
    const { left, top } = (event.currentTarget as Element).getBoundingClientRect();
    const [x, y, , height] = layout.boxOf(place);
    setCursor({ ...place, x: left + x, y: top + y + height / 2 });
  };

  const row = cursor && layout.rowAt(cursor);
  const [left, top, cellWidth, cellHeight] = cursor ? layout.boxOf(cursor) : [];
  return (
    <div ref={box} class="rank-map">
      <canvas
        ref={canvas}
        role="application"
        aria-label={`Map of ${counted(grid.ranks, 'rank')} by steps`}
        tabIndex={0}
        style={{ width, height: layout.height, cursor: row ? 'pointer' : '' }}
        onPointerMove={(event) =>
          setCursor({ ...placeOf(event), x: event.clientX, y: event.clientY })
        }
        onPointerLeave={() => setCursor(undefined)}
        onBlur={() => setCursor(undefined)}
        onClick={(event) => open(placeOf(event))}
        onKeyDown={press}
      />
      {row && (
        <div class="cell-cursor" style={{ left, top, width: cellWidth, height: cellHeight }} />
      )}
      <p class="row faint">
        {formatDuration(grid.scale[0])}
        <span class="scale" style={{ color: colorOf(grid, colors) }} />
        {formatDuration(grid.scale[1])}
        <span class="grow" />
        {grid.ranksInBand > 1 && `Each cell shows the highest of ${grid.ranksInBand} ranks. `}
        Click a cell to see it on the timeline.
      </p>
      {row && <CellTip row={row} x={cursor.x} y={cursor.y} />}
    </div>
  );
}
