/** A stretch of time, in nanoseconds from the trace's start. A view's ends may be fractions. */
export interface Span {
  from: number;
  to: number;
}

/** The narrowest view, in which a nanosecond is a hundred pixels or more. */
export const LEAST_NS = 8;

export const lengthOf = (span: Span) => span.to - span.from;
export const clamp = (value: number, least: number, most: number) =>
  Math.max(least, Math.min(most, value));
export const spanOf = (event: { start_ns: number; end_ns: number }): Span => ({
  from: event.start_ns,
  to: event.end_ns,
});

export const timeAt = (view: Span, share: number) => view.from + share * lengthOf(view);
export const shareAt = (view: Span, time: number) => (time - view.from) / lengthOf(view);

/** Moved and resized as little as is needed to lie within the trace. */
export function confined(span: Span, duration: number): Span {
  const whole = Math.max(duration, LEAST_NS);
  const length = clamp(lengthOf(span), LEAST_NS, whole);
  const from = clamp(span.from + (lengthOf(span) - length) / 2, 0, whole - length);
  return { from, to: from + length };
}

/** `factor` times as long, with the time at `share` of its width staying in place. */
export function zoomed(view: Span, share: number, factor: number): Span {
  const length = Math.max(LEAST_NS, lengthOf(view) * factor);
  const from = timeAt(view, share) - share * length;
  return { from, to: from + length };
}

export function panned(view: Span, share: number): Span {
  return { from: timeAt(view, share), to: timeAt(view, 1 + share) };
}

/** A view of which `span` takes the middle `share`. An instant gets some time around it. */
export function around(span: Span, share: number): Span {
  const length = (lengthOf(span) || 10_000) / share;
  const middle = (span.from + span.to) / 2;
  return { from: middle - length / 2, to: middle + length / 2 };
}

/** A view that shows `span` well: the same one, or one at the same scale, if those do. */
export function showing(view: Span, span: Span): Span {
  const share = lengthOf(span) / lengthOf(view);
  if (share > 0.9 || (share < 0.01 && share > 0)) return around(span, share > 0.9 ? 0.7 : 0.08);
  if (span.from >= view.from && span.to <= view.to) return view;
  return centred(view, (span.from + span.to) / 2);
}

export function centred(view: Span, time: number): Span {
  return { from: time - lengthOf(view) / 2, to: time + lengthOf(view) / 2 };
}

export function parseSpan(
  from: string | null | undefined,
  to: string | null | undefined,
): Span | null {
  const span = { from: Number(from), to: Number(to) };
  return from && to && Number.isFinite(lengthOf(span)) && span.to > span.from ? span : null;
}

/** The first index of a rising list at which `isPast` holds, or its length. */
export function firstWhere(values: number[], isPast: (value: number) => boolean): number {
  let [low, high] = [0, values.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isPast(values[middle] ?? 0)) high = middle;
    else low = middle + 1;
  }
  return low;
}
