import { Signal } from '../app/signal';
import { confined, lengthOf, panned, zoomed, type Span } from './span';

const FLIGHT_MS = 220;

/** What part of the trace is on screen. It changes at each frame of a gesture. */
export class Camera {
  readonly view: Signal<Span>;
  /** Pixels by which the tracks are scrolled. */
  readonly scroll = new Signal(0);
  /** Where the pointer is, as a share of the width. Keys zoom around it. */
  focus = 0.5;
  private flight = 0;

  constructor(private duration: number) {
    this.view = new Signal(this.whole);
  }

  get whole(): Span {
    return confined({ from: 0, to: this.duration }, this.duration);
  }

  get showsWhole(): boolean {
    return lengthOf(this.view.value) >= this.duration;
  }

  /** As a trace grows, a view of all of it stays so, and one of its end moves along. */
  setDuration(duration: number) {
    if (duration === this.duration) return;
    const { from, to } = this.view.value;
    const wasWhole = this.showsWhole;
    const growth = to >= this.duration - 0.5 ? duration - this.duration : 0;
    this.duration = duration;
    this.view.set(
      wasWhole ? this.whole : confined({ from: from + growth, to: to + growth }, duration),
    );
  }

  jumpTo(view: Span) {
    cancelAnimationFrame(this.flight);
    this.view.set(confined(view, this.duration));
  }

  zoom(factor: number, share = this.focus) {
    this.jumpTo(zoomed(this.view.value, share, factor));
  }

  pan(share: number) {
    this.jumpTo(panned(this.view.value, share));
  }

  flyTo(view: Span) {
    if (matchMedia('(prefers-reduced-motion: reduce)').matches) return this.jumpTo(view);
    const [start, end] = [this.view.value, confined(view, this.duration)];
    const ratio = lengthOf(end) / lengthOf(start);
    const began = performance.now();
    const step = () => {
      const eased = 1 - (1 - Math.min(1, (performance.now() - began) / FLIGHT_MS)) ** 3;
      // The scale changes by a steady factor, or a deep zoom would happen all in its last frame.
      const way = Math.abs(ratio - 1) < 0.01 ? eased : (ratio ** eased - 1) / (ratio - 1);
      const between = (a: number, b: number) => a + (b - a) * way;
      this.jumpTo(
        eased === 1 ? end : { from: between(start.from, end.from), to: between(start.to, end.to) },
      );
      if (eased < 1) this.flight = requestAnimationFrame(step);
    };
    step();
  }
}
