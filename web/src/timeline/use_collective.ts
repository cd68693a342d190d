import { useMemo } from 'preact/hooks';
import { isOffline } from '../api/client';
import type { TraceEvent, Tracks } from '../api/timeline_types';
import type { Load } from '../api/use_load';
import { rowsOf } from '../table/model';
import { useAnswer } from '../trace/context';
import { communicates } from '../ui/colors';
import { collectiveOf, type Collective } from './collective';

export type CollectiveLoad = Load<Collective | null>;

/** The collective of the selected event. Null for an event that cannot be part of one. */
export function useCollective(
  event: TraceEvent | undefined,
  { tracks }: Tracks,
): CollectiveLoad | null {
  const kernel = event?.kind === 'kernel' && communicates(event.name) && !isOffline() && event;
  const { process, device, stream } =
    (kernel && tracks.find(({ id }) => id === kernel.track)) || {};
  const load = useAnswer(
    'collective',
    kernel ? { process, device, stream, start_ns: kernel.start_ns, end_ns: kernel.end_ns } : null,
  );
  // The last answer serves until the next, so going to another side of it shows no wait.
  const calls = load.value;
  const value = useMemo(
    () => (kernel && calls ? collectiveOf(rowsOf(calls), kernel, tracks) : null),
    [kernel, calls, tracks],
  );
  return kernel ? { ...load, value } : null;
}
