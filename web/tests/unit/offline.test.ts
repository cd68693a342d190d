import { expect, test } from 'vitest';
import { part } from '../../src/api/answers';
import { answerWith } from '../../src/api/client';
import type {
  EventDetail,
  EventRow,
  EventsData,
  Found,
  Viewport,
} from '../../src/api/timeline_types';
import type { Histogram } from '../../src/api/types';
import { Archive } from '../../src/offline/archive';
import { outermostIn } from '../../src/timeline/outermost';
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

test('stepping through a row visits each event in turn, and stops at its ends', () => {
  const row = randomRow(seeded(7), 600);
  const archive = archiveOf(row);
  const starts = row.events.start_ns;
  const stepped = (step: number) =>
    starts.map((at_ns) => {
      const detail = archive.answer(`${TRACE}/event`, { track: 's', at_ns, step }) as EventDetail;
      return detail.event.start_ns;
    });
  expect(stepped(1)).toEqual([...starts.slice(1), starts.at(-1)]);
  expect(stepped(-1)).toEqual([starts[0], ...starts.slice(0, -1)]);
});

test('the first and the last event of any span are found', async () => {
  const random = seeded(7);
  const row = randomRow(random, 600);
  const archive = archiveOf(row);
  answerWith((path, query) => archive.answer(path, query));
  const end = wholeTrace(row).to_ns;
  for (let round = 0; round < 100; round++) {
    const from = random(end);
    const span = { from, to: from + 1 + random(end) };
    const inside = row.events.start_ns.filter((start) => start >= from && start < span.to);
    for (const last of [false, true]) {
      const event = await outermostIn(
        `api/traces/${part('1')}/timeline`,
        { track: 's', row: 0 },
        span,
        last,
      );
      expect(event?.start_ns).toBe(inside.at(last ? -1 : 0));
    }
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

test('the whole trace is never given for a filtered part', () => {
  const archive = new Archive({ [`${TRACE}/summary`]: { sections: [], notes: [] } });
  expect(archive.answer(`${TRACE}/summary`, {})).toEqual({ sections: [], notes: [] });
  expect(() => archive.answer(`${TRACE}/summary`, { device: 1 })).toThrow(/cannot filter/);
});

test('a thinned series keeps its peaks', () => {
  const buckets = { blurred: false, min: [1, 1, 1, 0], max: [1, 90, 1, 1], mean: [1, 3, 1, 1] };
  const whole = { from_ns: 0, to_ns: 400, buckets: 4, names: [] };
  const archive = new Archive({
    [`${TRACE}/timeline`]: { ...whole, tracks: [{ id: 'm', points: null, buckets }] },
  });
  expect((archive.answer(`${TRACE}/timeline`, { buckets: 2 }) as Viewport).tracks).toMatchObject([
    { buckets: { min: [1, 0], max: [90, 1], mean: [2, 1] } },
  ]);
});
