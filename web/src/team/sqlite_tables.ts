/**
 * The names of a SQLite file's tables. They are the rows of a B-tree whose root is on page 1, and
 * whose other pages may be anywhere in the file.
 */
import { asText, type Content } from './content';

const FILE_HEADER_BYTES = 100;
const [INTERIOR_PAGE, LEAF_PAGE] = [5, 13];
// The schema of a trace takes a few dozen. In a damaged file the pages may form a loop.
const MOST_PAGES = 500;

/** The name in a row that begins (type, name, ...), if its type is "table". */
function tableInRow(page: Uint8Array, at: number): string | undefined {
  const varint = () => {
    let value = 0;
    for (let more = true; more;) {
      const byte = page[at++] ?? 0;
      value = value * 128 + (byte & 127);
      more = byte > 127;
    }
    return value;
  };
  const textBytes = () => (varint() - 13) / 2;
  varint(); // The row's size.
  varint(); // Its id.
  const typeAt = at + varint();
  const nameAt = typeAt + textBytes();
  const end = nameAt + textBytes();
  if (asText(page.subarray(typeAt, nameAt)) !== 'table') return undefined;
  return asText(page.subarray(nameAt, end));
}

/** Of a damaged file, those that can be read. */
export async function sqliteTables(content: Content): Promise<string[]> {
  const number = (bytes: Uint8Array, at: number, size: number) =>
    bytes.subarray(at, at + size).reduce((value, byte) => value * 256 + byte, 0);
  const storedSize = number(await content.read(0, FILE_HEADER_BYTES), 16, 2);
  const pageBytes = storedSize === 1 ? 65536 : storedSize;
  const names: string[] = [];
  const pages = [1];
  for (let i = 0; i < Math.min(pages.length, MOST_PAGES); i++) {
    const page = await content.read(((pages[i] ?? 1) - 1) * pageBytes, pageBytes);
    const header = i === 0 ? FILE_HEADER_BYTES : 0;
    const cells = (listAt: number) =>
      Array.from({ length: number(page, header + 3, 2) }, (_, n) =>
        number(page, listAt + 2 * n, 2),
      );
    if (page[header] === INTERIOR_PAGE) {
      const children = [...cells(header + 12), header + 8].map((at) => number(page, at, 4));
      for (const child of children) if (child > 1) pages.push(child);
    } else if (page[header] === LEAF_PAGE) {
      for (const at of cells(header + 8)) names.push(tableInRow(page, at) ?? '');
    }
  }
  return names.filter(Boolean);
}
