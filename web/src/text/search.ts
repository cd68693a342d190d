/** Finds what a user typed in text as the page shows it. src/session/text_match.h is its twin. */
import { metricLabel } from './metrics';
import { inert, shapesText, tidyName } from './names';

const folded = (text: string) => text.toLowerCase().replaceAll(' ', '');

/** Case and spaces do not count, and an ellipsis stands for what a table left out. */
export function textMatcher(typed: string): (text: string) => boolean {
  const parts = folded(inert(typed.trim())).split('…');
  const hasParts = (shown: string) => {
    const text = folded(shown);
    let at = 0;
    return parts.every((part) => {
      const place = text.indexOf(part, at);
      at = place + part.length;
      return place >= 0;
    });
  };
  const known = new Map<string, boolean>();
  return (text) => {
    const found =
      known.get(text) ??
      [inert, tidyName, metricLabel, shapesText].some((show) => hasParts(show(text)));
    known.set(text, found);
    return found;
  };
}
