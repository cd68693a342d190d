import { get } from '../api/client';
import type { Viewport } from '../api/timeline_types';
import { toError } from '../api/use_load';
import { Signal } from '../app/signal';
import { lengthOf, type Span } from './span';

export interface Need {
  view: Span;
  width: number;
  tracks: string[];
  collapsed: string[];
  revision: number;
}

const MOST_BUCKETS = 8192;

/**
 * The buckets to ask for: about one a pixel, with a margin for panning. They lie on a grid that
 * depends only on the scale, so that a pan does not make them flicker.
 */
export function gridFor(view: Span, width: number) {
  const step = Math.max(1, Math.ceil(lengthOf(view) / Math.min(width, MOST_BUCKETS / 2) - 1e-3));
  const margin = Math.ceil(lengthOf(view) / step / 8);
  const first = Math.max(0, Math.floor(view.from / step) - margin);
  const last = Math.ceil(view.to / step) + margin;
  return { from_ns: first * step, to_ns: last * step, buckets: last - first };
}

const stepOf = (grid: ReturnType<typeof gridFor>) => (grid.to_ns - grid.from_ns) / grid.buckets;

function serves(asked: Need, need: Need): boolean {
  const grid = gridFor(asked.view, asked.width);
  return (
    asked.revision === need.revision &&
    stepOf(grid) === stepOf(gridFor(need.view, need.width)) &&
    grid.from_ns <= need.view.from &&
    grid.to_ns >= need.view.to &&
    need.tracks.every(
      (id) =>
        asked.tracks.includes(id) && asked.collapsed.includes(id) === need.collapsed.includes(id),
    )
  );
}

/**
 * Keeps the data for what is on screen, and no more. One request is under way at a time, and the
 * needs that arise meanwhile collapse into the last, so a slow link lags but never queues.
 */
export class Feed {
  readonly data = new Signal<Viewport | null>(null);
  readonly error = new Signal<Error | null>(null);
  readonly busy = new Signal(true);
  private asked?: Need;
  private latest?: Need;
  private waiting = false;

  constructor(private readonly path: 'api/traces/{}/timeline') {}

  need(need: Need) {
    this.latest = need;
    if (!this.waiting) void this.catchUp();
  }

  retry() {
    this.asked = undefined;
    if (this.latest) this.need(this.latest);
  }

  private async catchUp() {
    this.waiting = true;
    while (this.latest?.tracks.length && !(this.asked && serves(this.asked, this.latest))) {
      this.busy.set(true);
      const { view, width, tracks, collapsed } = (this.asked = this.latest);
      try {
        this.data.set(
          await get(this.path, {
            ...gridFor(view, width),
            tracks: tracks.join(),
            collapsed: collapsed.join(),
          }),
        );
        this.error.set(null);
      } catch (thrown) {
        this.error.set(toError(thrown));
      }
    }
    this.waiting = false;
    this.busy.set(false);
  }
}
