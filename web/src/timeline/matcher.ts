/** A long name without its middle, as the route `timeline` gives it. */
export function abridged(name: string): string {
  const [head, tail] = [300, 100];
  const bytes = new TextEncoder().encode(name);
  if (bytes.length <= head + tail) return name;
  const boundary = (at: number): number => ((bytes[at] ?? 0) >> 6 === 2 ? boundary(at - 1) : at);
  const text = (from: number, to?: number) => new TextDecoder().decode(bytes.subarray(from, to));
  return `${text(0, boundary(head))}…${text(boundary(bytes.length - tail))}`;
}

/** The test by which the timeline dims what does not match. */
export function matcher(text: string, exact: boolean): ((name: string) => boolean) | null {
  if (!text) return null;
  const short = abridged(text);
  if (exact) return (name) => name === text || name === short;
  const lower = text.toLowerCase();
  return (name) => name.toLowerCase().includes(lower);
}
