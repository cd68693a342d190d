import { expect, test } from 'vitest';
import { extend, NOTHING } from '../../src/team/checksum';

test('the checksum is CRC-64/XZ wherever the bytes are cut', async () => {
  const file = new Blob(['123456789']);
  for (let cut = 0; cut <= 9; cut++) {
    const whole = await extend(file, await extend(file, NOTHING, cut), Infinity);
    expect(whole).toEqual({ bytes: 9, checksum: '995dc9bbdf1939fa' });
  }
});
