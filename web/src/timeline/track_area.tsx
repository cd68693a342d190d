import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { Signal, useSignal } from '../app/signal';
import { formatDuration } from '../text/format';
import { useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import { beginFrame, palette, pointIn, useSize } from '../ui/canvas';
import { Button } from '../ui/controls';
import { followDrag } from '../ui/drag';
import { Notice } from '../ui/layout';
import { isMenuOpen } from '../ui/overlays';
import type { Camera } from './camera';
import { drawScene } from './draw_scene';
import { Feed } from './feed';
import { hitAt, type Hit } from './hit';
import { HoverTip, type Hover } from './hover_tip';
import { LaneHeading } from './lane_heading';
import { AXIS_HEIGHT, Screen, type Layout } from './lanes';
import type { Scene } from './scene';
import { around, clamp, lengthOf, panned, spanOf, timeAt, type Span } from './span';
import { turnWheel } from './steering';
import { useDoubleClick } from './use_double_click';

/** Also in timeline.css, as --names. */
const NAMES_WIDTH = 232;
const SCROLL_MARGIN = 150;

interface Props extends Pick<
  Scene,
  'tracks' | 'wallOrigin' | 'selected' | 'collective' | 'span' | 'matches'
> {
  camera: Camera;
  layout: Layout;
  /** A row to scroll into sight, once for each object that is given. */
  reveal: { track: string; row: number } | null;
  onFold: (key: string) => void;
  onPin: (key: string) => void;
  onHit: (hit: Hit | null) => void;
  onSpan: (span: Span) => void;
}

function ViewLength({ camera }: { camera: Camera }) {
  return (
    <output aria-label="Time in view" aria-live="off">
      {formatDuration(lengthOf(useSignal(camera.view)))}
    </output>
  );
}

export function TrackArea(props: Props) {
  const { camera, layout, tracks, reveal } = props;
  const { id } = useTrace();
  const scroller = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const ruler = useRef<HTMLDivElement>(null);
  const feed = useMemo(() => new Feed(`${traceApi(id)}/timeline`), [id]);
  const hover = useMemo(() => new Signal<Hover | null>(null), []);
  const [draggedSpan, setDraggedSpan] = useState<Span | null>(null);
  const error = useSignal(feed.error);
  const doubleClick = useDoubleClick();

  const { width: fullWidth, height } = useSize(scroller);
  const width = fullWidth - NAMES_WIDTH;
  const scroll = Math.round(
    clamp(useSignal(camera.scroll), 0, Math.max(0, AXIS_HEIGHT + layout.height - height)),
  );
  const screen = new Screen(layout, scroll, height);
  const scene = (): Scene => ({
    ...props,
    span: draggedSpan ?? props.span,
    view: camera.view.value,
    width,
    screen,
    data: feed.data.value,
    palette: palette.value,
  });

  const hoverAt = (x: number, y: number) => {
    const { left = 0, top = 0 } = canvas.current?.getBoundingClientRect() ?? {};
    const hit = hitAt(scene(), x - left, y - top);
    hover.set(hit && { hit, x, y });
    return hit;
  };

  // The view and the data change far more often than anything else, so they only cause drawing.
  useLayoutEffect(() => {
    if (width <= 0) return;
    const near = screen.lanes(SCROLL_MARGIN);
    const shown = near.flatMap((lane) => lane.track?.id ?? []);
    const collapsed = near.flatMap((lane) =>
      lane.role === 'track' && lane.folded ? lane.key : [],
    );
    const ask = () =>
      feed.need({
        view: camera.view.value,
        width,
        tracks: shown,
        collapsed,
        revision: tracks.revision,
      });
    const draw = () => {
      frame = 0;
      const context = beginFrame(canvas.current, { width, height });
      if (context) drawScene(context, scene());
      canvas.current?.setAttribute('aria-busy', String(feed.busy.value));
    };
    let frame = 0;
    const drawSoon = () => (frame ||= requestAnimationFrame(draw));
    ask();
    draw();
    const watches = [
      camera.view.watch(ask),
      camera.view.watch(() => hover.set(null)),
      // A click goes by the newest data, and so must the tooltip.
      feed.data.watch(() => hover.value && hoverAt(hover.value.x, hover.value.y)),
      ...[camera.view, feed.data, feed.busy, palette].map((signal) => signal.watch(drawSoon)),
    ];
    return () => {
      cancelAnimationFrame(frame);
      watches.forEach((stop) => stop());
    };
  });

  useLayoutEffect(() => {
    if (scroller.current && Math.abs(scroller.current.scrollTop - scroll) >= 1)
      scroller.current.scrollTop = scroll;
  }, [scroll, height]);

  useLayoutEffect(() => {
    const lane = reveal && screen.laneOf(reveal.track);
    if (lane && height > 0) camera.scroll.set(screen.scrollTo(lane, reveal.row));
    // eslint-disable-next-line react-hooks/exhaustive-deps -- scrolling away must not bring it back
  }, [reveal, height]);

  const press = (down: PointerEvent) => {
    const { x, y } = pointIn(down.currentTarget as Element, down);
    const view = camera.view.value;
    const hit = hitAt(scene(), x, y);
    const closesMenu = isMenuOpen();
    let span: Span | null = null;
    followDrag(down, {
      move: (dx, dy) => {
        hover.set(null);
        if (down.shiftKey || y < AXIS_HEIGHT) {
          const [a = 0, b = 0] = [x, x + dx].map((at) =>
            Math.round(timeAt(view, clamp(at / width, 0, 1))),
          );
          setDraggedSpan((span = { from: Math.min(a, b), to: Math.max(a, b, Math.min(a, b) + 1) }));
        } else {
          camera.jumpTo(panned(view, -dx / width));
          camera.scroll.set(Math.max(0, scroll - dy));
        }
      },
      end: (moved) => {
        if (span) props.onSpan(span);
        setDraggedSpan(null);
        if (moved || doubleClick.isSecond()) return;
        if (hit?.type === 'event')
          doubleClick.first(() => camera.flyTo(around(spanOf(hit.event), 0.6)));
        else doubleClick.first(() => camera.zoom(0.25, x / width));
        if (!closesMenu) props.onHit(hit);
      },
    });
  };

  const point = (event: PointerEvent) => {
    camera.focus = clamp(event.offsetX / width, 0, 1);
    if (ruler.current) ruler.current.style.translate = `${Math.floor(event.offsetX)}px`;
    if (event.buttons !== 0) return;
    const hit = hoverAt(event.clientX, event.clientY);
    const pickable = hit?.type === 'event' || hit?.type === 'crowd';
    (event.currentTarget as HTMLElement).style.cursor =
      event.offsetY < AXIS_HEIGHT ? 'col-resize' : pickable ? 'pointer' : '';
  };

  return (
    <div
      class="tracks"
      ref={scroller}
      onScroll={(event) => camera.scroll.set(event.currentTarget.scrollTop)}
    >
      <div style={{ height: Math.max(height, AXIS_HEIGHT + layout.height) }}>
        <div class="tracks-window" style={{ height }}>
          <div class="lanes" role="group" aria-label="Tracks">
            <div class="lanes-corner">
              <ViewLength camera={camera} /> in view
            </div>
            {screen.lanes().map((lane) => (
              <LaneHeading
                key={lane.key}
                lane={lane}
                y={screen.yOf(lane)}
                fixed={screen.isFixed(lane)}
                onFold={props.onFold}
                onPin={props.onPin}
              />
            ))}
          </div>
          <canvas
            ref={canvas}
            role="application"
            aria-label="Timeline"
            tabIndex={0}
            style={{ width: Math.max(0, width), height }}
            onPointerDown={press}
            onPointerMove={point}
            onPointerLeave={() => {
              camera.focus = 0.5;
              hover.set(null);
            }}
            onWheel={(event) => turnWheel(camera, event, width)}
          />
          <div class="ruler" ref={ruler} />
          {error && (
            <div class="tracks-error">
              <Notice tone="error">{error.message}</Notice>
              <Button onClick={() => feed.retry()}>Try again</Button>
            </div>
          )}
        </div>
      </div>
      <HoverTip hover={hover} tracks={tracks} />
    </div>
  );
}
