/**
 * The types of src/api/answers.ts say what the server sends, no more and no less. If a type gains
 * a member or a union's value, tours.ts must get the server to send it.
 */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cleanUp, fixture, warpglass } from '../browser/support/warpglass';
import { differences, type Sample } from './shapes';
import { tourExport, tourLaunch, tourOpening, tourServe, tourView, writeManyMarks } from './tours';

const SQL = 'POST api/traces/{}/sql';
// These have a value only while a trace is being indexed, which a request may miss.
const FLEETING = /^\w+\.pending(\[\] is string|_progress is number) in no answer$/;
const [viewed, served, exported]: [Sample[], Sample[], Sample[]] = [[], [], []];
const launched: Sample[] = [];
let hasSql = true;

beforeAll(async () => {
  await warpglass(['sql', fixture('store/fixtures/v1_tour.wg'), 'SELECT 1']).catch(
    (error: Error) => (hasSql = !/DuckDB/.test(error.message)),
  );
  await tourView(viewed, hasSql);
  await tourOpening(viewed);
  await tourLaunch(launched);
  await tourServe(served, hasSql);
  await tourExport(exported);
  await tourExport(exported, writeManyMarks());
});
afterAll(cleanUp);

const routesOf = (samples: Sample[]) => [...new Set(samples.map(({ route }) => route))].sort();

function drift(edit?: (source: string) => string): string[] {
  const all = differences([...viewed, ...launched, ...served, ...exported], edit);
  return all.filter(
    (difference) => !FLEETING.test(difference) && (hasSql || !difference.includes(SQL)),
  );
}

test('the types and the answers agree, in both directions', () => {
  expect(drift()).toEqual([]);
});

test('serve answers every route of view, but for dropping a file', () => {
  const missing = routesOf(viewed).filter((route) => !routesOf(served).includes(route));
  expect(missing).toEqual(['POST api/traces']);
});

test('an export holds each answer that its page cannot work out', () => {
  const below = [
    '',
    '/explain',
    '/search',
    '/summary',
    '/timeline',
    '/tracks',
    '/views',
    '/views/{}',
  ];
  expect(routesOf(exported)).toEqual([
    'GET api/session',
    'GET api/traces',
    ...below.map((route) => `GET api/traces/{}${route}`),
  ]);
});

test('each kind of drift is found', () => {
  const edits = [
    ['  related_total: number;', ''],
    ['  hint: string;', '  hint: string; label: string;'],
    ['  modified_ms: number;', '  modified_ms: string;'],
    ['  edges_ns: number[];', '  edges_ns: number[]; unit?: string;'],
    ['  used_ms: number | null;', '  used_ms: number;'],
    ['  used_bytes: number;', '  used_bytes: number | null;'],
    ["  | 'memset'", "  | 'fill'"],
    ["  'POST api/team/logout': Done;", "  'POST api/team/leave': Done;"],
  ] as const;
  const known = drift();
  const found = drift((source) =>
    edits.reduce((text, [old, made]) => text.replace(old, made), source),
  );
  expect(found.filter((difference) => !known.includes(difference))).toEqual([
    'Answers lacks the route POST api/team/logout',
    'Answers.POST api/team/leave is Done in no answer',
    'EventDetail lacks the member related_total',
    'EventKind is "fill" in no answer',
    'EventKind is "memset" in an answer',
    'Histogram.unit is string in no answer',
    'Key.label is absent in an answer',
    'Key.label is string in no answer',
    'Key.used_ms is null in an answer',
    'Project.used_bytes is null in no answer',
    'TraceEntry.modified_ms is number in an answer',
    'TraceEntry.modified_ms is string in no answer',
  ]);
});
