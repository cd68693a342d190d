/** The ranks' sides of one collective, from the rows of the route `collective`. */
import type { TraceEvent, Track } from '../api/timeline_types';
import type { Row } from '../table/model';

/** One rank's kernel. The server does not say in which row of its track another rank's lies. */
export interface Side {
  call: Row;
  event: TraceEvent;
}

export interface Collective {
  /** That of the selected kernel, which is also one of the sides below. */
  own: Side;
  /** Where the arrows start: at the rank that came last, or if none waited, at the first to begin. */
  source: Side;
  /** The rest, from the longest wait on. */
  others: Side[];
}

export const cameLast = ({ call }: Side) => call.cell('came_last') === 1;

/** Null if `event` is none of those calls. */
export function collectiveOf(calls: Row[], event: TraceEvent, tracks: Track[]): Collective | null {
  const streams = new Map(
    tracks
      .filter(({ kind }) => kind === 'stream')
      .map(({ process, device, stream, id }) => [[process, device, stream].join(), id]),
  );
  const sides = calls.flatMap((call): Side[] => {
    const track = streams.get(
      ['process', 'device', 'stream'].map((name) => call.cell(name)).join(),
    );
    const [start_ns, end_ns] = [call.number('start_ns') ?? 0, call.number('end_ns') ?? 0];
    if (!track) return [];
    if (track === event.track && start_ns === event.start_ns) return [{ call, event }];
    return [{ call, event: { ...event, track, row: 0, nth: 0, start_ns, end_ns } }];
  });
  const own = sides.find((side) => side.event === event);
  if (!own) return null;
  const source =
    sides.find(cameLast) ?? sides.reduce((a, b) => (b.event.start_ns < a.event.start_ns ? b : a));
  const waitOf = (side: Side) => side.call.number('wait_ns') ?? 0;
  const others = sides.filter((side) => side !== source).sort((a, b) => waitOf(b) - waitOf(a));
  return { own, source, others };
}

export type Sight = 'above' | 'seen' | 'below';

/**
 * Which of the other sides get an arrow: those that are seen, and one for all that lie beyond each
 * edge of the window. An edge beyond which the source itself lies gets none.
 */
export function withArrows<Place extends { sight: Sight }>(
  source: Place,
  others: Place[],
): Place[] {
  const beyond = (['above', 'below'] as const)
    .filter((edge) => edge !== source.sight)
    .flatMap((edge) => others.find(({ sight }) => sight === edge) ?? []);
  return [...others.filter(({ sight }) => sight === 'seen'), ...beyond];
}
