import type { EventName } from '../api/timeline_types';
import { textMatcher } from '../text/search';
import { idleCauses } from '../ui/colors';

/** A long name without its middle, as the route `timeline` gives it. */
export function abridged(name: string): string {
  const [head, tail] = [300, 100];
  const bytes = new TextEncoder().encode(name);
  if (bytes.length <= head + tail) return name;
  const boundary = (at: number): number => ((bytes[at] ?? 0) >> 6 === 2 ? boundary(at - 1) : at);
  const text = (from: number, to?: number) => new TextDecoder().decode(bytes.subarray(from, to));
  return `${text(0, boundary(head))}…${text(boundary(bytes.length - tail))}`;
}

/** What a search finds. The server knows a gap only by its cause's key, not by its words here. */
export function searchFor(typed: string, exact: boolean) {
  const q = exact ? typed : typed.trim();
  if (!q) return null;
  const short = abridged(q);
  const hasName = exact ? (name: string) => name === q || name === short : textMatcher(q);
  // Gaps are as many as kernels, so only whole words find them: "all" must not find "Allocation".
  const words = (text: string) =>
    ` ${text
      .toLowerCase()
      .split(/[\s:]+/)
      .join(' ')} `;
  const cause = Object.entries(idleCauses).flatMap(([key, { label }]) =>
    (exact ? key === q : words(`Idle: ${label}`).includes(words(q))) ? key : [],
  );
  return {
    /** For the route `search`. */
    query: { q, exact, cause },
    hasName,
    matches: ({ kind, name }: EventName) =>
      kind === 'idle' ? cause.includes(name) : hasName(name),
  };
}
