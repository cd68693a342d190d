import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Tracks } from '../api/timeline_types';
import { useSignal } from '../app/signal';
import { formatDuration } from '../text/format';
import { useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import { beginFrame, palette, pointIn, useSize } from '../ui/canvas';
import { followDrag } from '../ui/drag';
import { fill } from '../ui/paint';
import type { Camera } from './camera';
import { coverageOf } from './coverage';
import { drawShares } from './draw_scene';
import { Feed } from './feed';
import { centred, lengthOf, panned, shareAt, timeAt } from './span';
import { sampleOf } from './track_choice';

const GRIP_PIXELS = 5;
const MOST_TRACKS = 128;

/** The whole trace in one strip: how busy its GPUs were, and which part is in view. */
export function Overview({ camera, tracks }: { camera: Camera; tracks: Tracks }) {
  const { id } = useTrace();
  const strip = useRef<HTMLDivElement>(null);
  const canvas = useRef<HTMLCanvasElement>(null);
  const size = useSize(strip);
  const { width, height } = size;
  const feed = useMemo(() => new Feed(`${traceApi(id)}/timeline`), [id]);
  const data = useSignal(feed.data);
  const colors = useSignal(palette);
  const view = useSignal(camera.view);
  const { whole } = camera;
  const duration = lengthOf(whole);

  const busy = tracks.tracks.filter((track) => track.kind === 'busy' && track.events > 0);
  useLayoutEffect(() => {
    const sources =
      busy.length > 0
        ? busy
        : tracks.tracks.filter(({ kind }) => kind === 'calls' || kind === 'ranges');
    const ids = sampleOf(sources, MOST_TRACKS).map((track) => track.id);
    if (width > 0)
      feed.need({ view: whole, width, tracks: ids, collapsed: ids, revision: tracks.revision });
  });

  useLayoutEffect(() => {
    const context = beginFrame(canvas.current, size);
    if (!context || !data) return;
    const all = { from: 0, to: duration };
    const mean = new Float32Array(width);
    for (const track of data.tracks) {
      const row = 'rows' in track && track.rows[0];
      if (row)
        coverageOf(row, data, all, width).share.forEach(
          (share, x) => (mean[x] = (mean[x] ?? 0) + share / data.tracks.length),
        );
    }
    drawShares(context, colors.bar, mean, height, height - 6);
    for (const loss of tracks.losses) {
      const left = Math.min(width - 3, shareAt(all, loss.start_ns) * width);
      fill(
        context,
        colors.error,
        left,
        0,
        Math.max(3, shareAt(all, loss.end_ns) * width - left),
        4,
      );
    }
  }, [data, colors, size, width, height, duration, tracks.losses]);

  const [left, right] = [shareAt(whole, view.from) * width, shareAt(whole, view.to) * width];
  const partAt = (x: number) => {
    if (camera.showsWhole || x < left - GRIP_PIXELS || x > right + GRIP_PIXELS) return 'outside';
    if (right - left < 4 * GRIP_PIXELS) return 'inside';
    return x < left + GRIP_PIXELS ? 'left' : x > right - GRIP_PIXELS ? 'right' : 'inside';
  };

  const press = (down: PointerEvent) => {
    const { x } = pointIn(down.currentTarget as Element, down);
    const part = partAt(x);
    const time = (at: number) => timeAt(whole, Math.min(1, Math.max(0, at / width)));
    const anchor = part === 'left' ? view.to : part === 'right' ? view.from : time(x);
    followDrag(down, {
      move: (dx) => {
        if (part === 'inside')
          return camera.jumpTo(panned(view, ((dx / width) * duration) / lengthOf(view)));
        camera.jumpTo({ from: Math.min(anchor, time(x + dx)), to: Math.max(anchor, time(x + dx)) });
      },
      end: (moved) => moved || camera.flyTo(centred(view, time(x))),
    });
  };
  const cursors = { outside: 'crosshair', inside: 'grab', left: 'ew-resize', right: 'ew-resize' };

  return (
    <div class="overview">
      <div class="overview-label">
        <span>{busy.length > 0 ? 'GPU use' : 'Host activity'}</span>
        <span class="faint">{formatDuration(duration)} in all</span>
      </div>
      <div
        class="overview-strip"
        ref={strip}
        role="img"
        aria-label="Overview"
        onPointerDown={press}
        onPointerMove={(event) =>
          (event.currentTarget.style.cursor =
            cursors[partAt(pointIn(event.currentTarget, event).x)])
        }
        onDblClick={() => camera.flyTo(whole)}
      >
        <canvas ref={canvas} />
        {!camera.showsWhole && (
          <div
            class="overview-window"
            style={{ left: Math.min(left, width - 3), width: Math.max(3, right - left) }}
          />
        )}
      </div>
    </div>
  );
}
