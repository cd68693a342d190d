import { expect, test } from 'vitest';
import { answerWith } from '../../src/api/client';
import type {
  EventRow,
  EventsData,
  Found,
  TraceEvent,
  Viewport,
} from '../../src/api/timeline_types';
import type { Histogram } from '../../src/api/types';
import { Archive } from '../../src/offline/archive';
import { neighbourOf } from '../../src/timeline/neighbour';
import { traceApi } from '../../src/trace/links';
import { busyNs, randomRow, seeded, wholeTrace } from './seeded';

const TRACE = 'api/traces/1';

function archiveOf(row: EventRow): Archive {
  return new Archive({
    [`${TRACE}/timeline`]: wholeTrace(row),
    [`${TRACE}/tracks`]: { tracks: [{ id: 's', kind: 'stream', name: 'Stream' }] },
  });
}

test('a viewport cut in the page agrees with brute force', () => {
  for (let seed = 1; seed <= 50; seed++) {
    const random = seeded(seed);
    const row = randomRow(random, 2000);
    const [from_ns, step] = [random(100_000), 1000 + random(2000)];
    const cut = archiveOf(row).answer(`${TRACE}/timeline`, {
      from_ns,
      to_ns: from_ns + 20 * step,
      buckets: 20,
      tracks: 's',
    }) as Viewport;
    const buckets = (cut.tracks[0] as EventsData).rows[0]?.buckets;
    const edges = Array.from({ length: 20 }, (_, at) => from_ns + at * step);
    expect(buckets?.busy).toEqual(
      edges.map((from) => Math.ceil((1000 * busyNs(row, from, from + step)) / step)),
    );
    expect(buckets?.count).toEqual(
      edges.map(
        (from) =>
          row.events.start_ns.filter((start) => start >= from && start < from + step).length,
      ),
    );
  }
});

test('stepping through a row visits each event in turn, and stops at its ends', async () => {
  const row = randomRow(seeded(7), 600);
  const archive = archiveOf(row);
  answerWith((path, query) => archive.answer(path, query));
  const end = wholeTrace(row).to_ns;
  for (const direction of [1, -1]) {
    const starts = [];
    let event = { track: 's', row: 0, start_ns: direction > 0 ? -1 : end } as TraceEvent | null;
    while (event && (event = await neighbourOf(`${traceApi('1')}/timeline`, event, direction, end)))
      starts.push(event.start_ns);
    expect(direction > 0 ? starts : starts.reverse()).toEqual(row.events.start_ns);
  }
});

test('search wraps around, and a histogram counts each launch once', () => {
  const row = randomRow(seeded(3), 300);
  const archive = archiveOf(row);
  const count = row.events.name.filter((name) => name === 1).length;
  expect(archive.answer(`${TRACE}/search`, { q: 'MULT', index: -1 }) as Found).toMatchObject({
    count,
    index: count - 1,
  });
  const { counts } = archive.answer(`${TRACE}/histogram`, { name: 'multiply' }) as Histogram;
  expect(counts.reduce((sum, bin) => sum + bin)).toBe(count);
});

test('a thinned file refuses statistics that would be wrong', () => {
  const archive = archiveOf({
    ...randomRow(seeded(1), 5),
    buckets: { blurred: false, busy: [], count: [], name: [] },
  });
  expect(() => archive.answer(`${TRACE}/span`, { from_ns: 0, to_ns: 100 })).toThrow(/thinned/);
  expect(() => archive.answer(`${TRACE}/histogram`, { name: 'add' })).toThrow(/thinned/);
});
