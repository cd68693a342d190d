/**
 * CRC-64/XZ, as in src/team/protocol.h. Browsers have no digest that takes a stream, and none at
 * all over plain HTTP. Each value is two 32-bit halves, and eight bytes go in at a time.
 */

const low = new Int32Array(8 * 256);
const high = new Int32Array(8 * 256);
for (let byte = 0; byte < 256; byte++) {
  let crc = BigInt(byte);
  for (let table = 0; table < 8; table++) {
    for (let bit = 0; bit < 8; bit++) crc = (crc >> 1n) ^ (crc & 1n ? 0xc96c5795d7870f42n : 0n);
    low[table * 256 + byte] = Number(crc & 0xffffffffn);
    high[table * 256 + byte] = Number(crc >> 32n);
  }
}

function fold(table: Int32Array, first: number, second: number): number {
  let sum = 0;
  for (let i = 0; i < 4; i++) {
    sum ^= table[(7 - i) * 256 + ((first >>> (8 * i)) & 255)] ?? 0;
    sum ^= table[(3 - i) * 256 + ((second >>> (8 * i)) & 255)] ?? 0;
  }
  return sum;
}

/** The first `bytes` of a file. */
export interface Prefix {
  bytes: number;
  checksum: string;
}

export const NOTHING: Prefix = { bytes: 0, checksum: '0000000000000000' };

export function followedBy(prefix: Prefix, more: ArrayBuffer): Prefix {
  let hi = ~parseInt(prefix.checksum.slice(0, 8), 16);
  let lo = ~parseInt(prefix.checksum.slice(8), 16);
  const view = new DataView(more);
  let at = 0;
  for (; at + 8 <= more.byteLength; at += 8) {
    const first = lo ^ view.getInt32(at, true);
    const second = hi ^ view.getInt32(at + 4, true);
    lo = fold(low, first, second);
    hi = fold(high, first, second);
  }
  for (; at < more.byteLength; at++) {
    const index = (lo ^ view.getUint8(at)) & 255;
    lo = ((lo >>> 8) | (hi << 24)) ^ (low[index] ?? 0);
    hi = (hi >>> 8) ^ (high[index] ?? 0);
  }
  const hex = (half: number) => (~half >>> 0).toString(16).padStart(8, '0');
  return { bytes: prefix.bytes + more.byteLength, checksum: hex(hi) + hex(lo) };
}

export const PART_BYTES = 2 << 20;

/** Continues `known` through the file, up to `bytes` or its end. */
export async function extend(
  file: Blob,
  known: Prefix,
  bytes: number,
  signal?: AbortSignal,
): Promise<Prefix> {
  const end = Math.min(bytes, file.size);
  while (known.bytes < end) {
    signal?.throwIfAborted();
    const part = file.slice(known.bytes, Math.min(end, known.bytes + PART_BYTES));
    known = followedBy(known, await part.arrayBuffer());
  }
  return known;
}
