import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { recognise } from '../../src/team/recognise';
import { strangers, traces } from './sample_files';

const kindOf = (bytes: Buffer) => recognise(new Blob([Uint8Array.from(bytes)]));

test.each(traces())('%s is a trace, plain or gzipped', async (_, bytes, kind) => {
  expect(await kindOf(bytes)).toBe(kind);
  expect(await kindOf(gzipSync(bytes))).toBe(`${kind}, gzipped`);
});

test.each(strangers())('%s is none', async (_, bytes) => {
  expect(await kindOf(bytes)).toBeUndefined();
  expect(await kindOf(gzipSync(bytes))).toBeUndefined();
});

test('a database whose pages form a loop is none', async () => {
  const bytes = Buffer.alloc(1024);
  bytes.write('SQLite format 3\0\x02');
  for (const header of [100, 512]) {
    bytes[header] = 5;
    bytes.writeUInt32BE(2, header + 8);
  }
  expect(await kindOf(bytes)).toBeUndefined();
});
