// eslint-disable-next-line no-control-regex -- these are what it looks for
const UNSEEN = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g;

/** Spells out the control and bidi characters, which would hide or reorder the text around them. */
export function inert(text: string): string {
  return text.replace(UNSEEN, (character) => {
    if (character === '\n') return '\\n';
    const hex = character.charCodeAt(0).toString(16);
    return hex.length <= 2 ? `\\x${hex.padStart(2, '0')}` : `\\u${hex.padStart(4, '0')}`;
  });
}

/** Where the parameter list that ends a C++ signature opens, or -1. */
function parametersAt(name: string): number {
  if (!name.endsWith(')')) return -1;
  for (let at = name.length - 1, depth = 0; at > 0; at--) {
    if (name[at] === ')') depth++;
    if (name[at] !== '(' || --depth > 0) continue;
    const typed = /^\(\)$|[*&<]|::|\b(int|long|float|double|bool|char)\b|Params|Args/;
    return /[\w>]/.test(name.charAt(at - 1)) && typed.test(name.slice(at)) ? at : -1;
  }
  return -1;
}

/** A C++ signature without its return type, namespaces, casts and parameters. Other names stay. */
export function tidyName(name: string): string {
  const parameters = parametersAt(name);
  if (parameters < 0 && !name.startsWith('void ')) return inert(name);
  const bare = (parameters < 0 ? name : name.slice(0, parameters)).replace(/^void /, '');
  return inert(
    bare
      .replace(
        /\(anonymous namespace\)::|<unnamed>::|\bvoid (?=\w)|\b[A-Za-z_]\w*::|\((unsigned )?(int|long|bool)\)(?=-?\d)/g,
        '',
      )
      .replaceAll('> >', '>>'),
  );
}

/** "[[8, 1024], [1024]]" becomes "8×1024, 1024". Other text stays. */
export function shapesText(shapes: string): string {
  if (!shapes.startsWith('[')) return inert(shapes);
  return inert(shapes)
    .slice(1, -1)
    .replace(/\[([\d, ]+)\]/g, (_, sizes: string) => sizes.replaceAll(', ', '×'));
}

export function groupBy<Item>(items: Item[], key: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return [...groups.values()];
}

const WORD_BEFORE = /\w{0,16}$/;

/**
 * A label for each name. Cells cut long text at the right, so names that are alike for `width`
 * characters lose what they share instead, until the place at which they part is in sight.
 */
export function shortNames(names: Iterable<string>, width = 56): Map<string, string> {
  const items = [...new Set(names)].map((name) => ({ name, label: tidyName(name) }));
  for (const twins of groupBy(items, (item) => item.label)) {
    if (twins.length > 1) twins.forEach((item) => (item.label = inert(item.name)));
  }
  const head = Math.floor(width / 2);
  const open = groupBy(items, (item) => item.label.slice(0, width));
  for (let group; (group = open.pop());) {
    const first = group[0]?.label ?? '';
    let shared = width;
    while (shared < first.length && group.every(({ label }) => label[shared] === first[shared]))
      shared++;
    if (group.every(({ label }) => label === first)) continue;
    const word = WORD_BEFORE.exec(first.slice(shared - 16, shared))?.[0] ?? '';
    for (const item of group)
      item.label = `${first.slice(0, head)}…${item.label.slice(shared - word.length)}`;
    open.push(...groupBy(group, (item) => item.label.slice(0, width)));
  }
  return new Map(items.map(({ name, label }) => [name, label]));
}

/** For a tooltip, which has room for a few lines. */
export function clipped(text: string, most = 300): string {
  return inert(text.length > most ? `${text.slice(0, most - 60)} … ${text.slice(-57)}` : text);
}

/** Such as "train.py:41". */
export function placeOf(file: string, line: number | null): string {
  return inert(file.slice(file.lastIndexOf('/') + 1)) + (file && line !== null ? `:${line}` : '');
}

/** A message that was written to follow "warpglass: ", as a sentence of its own. */
export function sentence(message: string): string {
  return inert(message.replace(/\s*\n\s*/g, ' ')).replace(
    /^[a-z]+(?= )/,
    (word) => word.charAt(0).toUpperCase() + word.slice(1),
  );
}
