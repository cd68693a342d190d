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
  /** Where the flight that is under way will end. */
  private target: Span | null = null;

  constructor(private duration: number) {
    this.view = new Signal(this.whole);
  }

  get whole(): Span {
    return confined({ from: 0, to: this.duration }, this.duration);
  }

  get showsWhole(): boolean {
    return lengthOf(this.view.value) >= this.duration;
  }

  /** The view, or what it is about to be. */
  get destination(): Span {
    return this.target ?? this.view.value;
  }

  /** As a trace grows, a view of all of it stays so, and one of its end moves along. */
  setDuration(duration: number) {
    if (duration === this.duration) return;
    const before = this.duration;
    this.duration = duration;
    const grown = (view: Span) => {
      if (lengthOf(view) >= before) return this.whole;
      const growth = view.to >= before - 0.5 ? duration - before : 0;
      return confined({ from: view.from + growth, to: view.to + growth }, duration);
    };
    this.target &&= grown(this.target);
    this.view.set(grown(this.view.value));
  }

  jumpTo(view: Span) {
    cancelAnimationFrame(this.flight);
    this.target = null;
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
    cancelAnimationFrame(this.flight);
    const start = this.view.value;
    this.target = confined(view, this.duration);
    const began = performance.now();
    const step = () => {
      const end = this.destination;
      const eased = 1 - (1 - Math.min(1, (performance.now() - began) / FLIGHT_MS)) ** 3;
      if (eased === 1) return this.jumpTo(end);
      // The scale changes by a steady factor, or a deep zoom would happen all in its last frame.
      const ratio = lengthOf(end) / lengthOf(start);
      const way = Math.abs(ratio - 1) < 0.01 ? eased : (ratio ** eased - 1) / (ratio - 1);
      const between = (a: number, b: number) => a + (b - a) * way;
      const now = { from: between(start.from, end.from), to: between(start.to, end.to) };
      this.flight = requestAnimationFrame(step);
      this.view.set(confined(now, this.duration));
    };
    step();
  }
}
