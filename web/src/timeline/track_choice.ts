/** Picks tracks out of the thousands that a large job has. */
import type { Track } from '../api/timeline_types';

/** At most `most` of them, evenly spread, so that every stage of a pipeline has its share. */
export function sampleOf(tracks: Track[], most: number): Track[] {
  if (tracks.length <= most) return tracks;
  return Array.from({ length: most }).flatMap(
    (_, at) => tracks[Math.floor((at * tracks.length) / most)] ?? [],
  );
}

/**
 * The track that a link's `device` or else `thread` leads to. Ranks may share a GPU, and threads on
 * different hosts a number, so `process` chooses among them.
 */
export function trackNamedIn(query: URLSearchParams, tracks: Track[]): Track | undefined {
  const is = (track: Track, name: 'device' | 'thread' | 'process') =>
    track.kind !== 'series' && String(track[name]) === query.get(name);
  for (const name of ['device', 'thread'] as const) {
    const named = tracks.filter((track) => is(track, name));
    if (named.length > 0) return named.find((track) => is(track, 'process')) ?? named[0];
  }
}

/** Whether a search is for that track's rank, as "rank 7" is, and "rank 70" is not. */
export function namesRankOf(text: string, { rank }: Track): boolean {
  return rank !== null && /^\s*rank\s*(\d+)\s*$/i.exec(text)?.[1] === String(rank);
}
