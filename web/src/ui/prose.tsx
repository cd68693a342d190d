import { sentence } from '../text/names';

/** A message that was written for the terminal: what it puts in backticks is shown as code. */
export function Prose({ text }: { text: string }) {
  const parts = sentence(text).split(/`([^`]+)`/);
  return (
    <>
      {parts.map((part, index) =>
        index % 2 === 1 ? <code key={index}>{part}</code> : typeset(part),
      )}
    </>
  );
}

/** A figure stays on one line with its unit. */
const typeset = (text: string) =>
  text.replace(
    /(\d) (ns|us|ms|s)\b/g,
    (_, digit: string, unit: string) => `${digit}\u00a0${unit === 'us' ? 'µs' : unit}`,
  );
