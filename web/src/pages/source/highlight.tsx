import { inert } from '../../text/names';

const KEYWORDS = `if else elif for while do return break continue switch case template typename
  struct class namespace using const constexpr static extern inline auto void bool char int long
  unsigned float double def import __global__ __device__ __shared__ __restrict__
  __forceinline__`.replace(/\s+/g, '|');
const SOURCE = new RegExp(
  `(\\/\\/.*|#\\s.*|\\/\\*.*?\\*\\/)|\\b(${KEYWORDS})\\b|\\b(\\d[\\w.']*)`,
  'g',
);
const MACHINE_CODE = /(^@!?\w+)|((?<=^|^@!?\w+\s+)[A-Z][\w.]*)|\b(0x[\da-f]+)/g;
const CLASSES = ['comment', 'keyword', 'literal'];

/** Enough colour to read by. One line at a time cannot be parsed, and need not be. */
function highlight(line: string, pattern: RegExp) {
  const text = inert(line.replaceAll('\t', '    '));
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(pattern)) {
    parts.push(
      text.slice(done, match.index),
      <span class={CLASSES[match.slice(1).findIndex(Boolean)]}>{match[0]}</span>,
    );
    done = match.index + match[0].length;
  }
  return <>{[...parts, text.slice(done)]}</>;
}

export const SourceText = ({ text }: { text: string }) => highlight(text, SOURCE);
export const MachineText = ({ text }: { text: string }) => highlight(text, MACHINE_CODE);
