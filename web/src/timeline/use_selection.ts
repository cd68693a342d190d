import { useEffect, useRef, useState } from 'preact/hooks';
import { get } from '../api/client';
import type { EventDetail, TraceEvent, Tracks } from '../api/timeline_types';
import { route, setQuery, useRoute } from '../app/router';
import { beginWait } from '../app/waiting';
import { useAnswer, useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import type { Camera } from './camera';
import type { Layout } from './lanes';
import { outermostIn } from './outermost';
import { around, lengthOf, showing, spanOf, type Span } from './span';
import { sampleOf, trackNamedIn } from './track_choice';
import { eventQuery, selectEvent, selectedSpan, selectionKey, toggleIn } from './url_state';

/** Each takes requests of its own. The ranks of a large job begin and end together anyway. */
const MOST_DEVICES_ASKED = 16;

/** If such a request fails, so does the next one for the tracks, which says why. */
const quietly = (work: Promise<void>) => void work.catch(() => {});

const isSame = (a: TraceEvent, b: TraceEvent) =>
  a.track === b.track && a.row === b.row && a.start_ns === b.start_ns && a.nth === b.nth;

/** Asks the server where the selection should go next, if anywhere. */
export type Move = () => Promise<TraceEvent | null | undefined>;

export type Selection = ReturnType<typeof useSelection>;

/** What is selected, and the ways to move the selection and the view together. */
export function useSelection(camera: Camera, tracks: Tracks, layout: Layout) {
  const { id, complete } = useTrace();
  const { query } = useRoute();
  const asked = eventQuery(query);
  const load = useAnswer('event', asked, 'revision');
  const detail = (asked && load.value) ?? null;
  const span = selectedSpan(query);
  const [reveal, setReveal] = useState<{ track: string; row: number } | null>(null);
  const timeline = `${traceApi(id)}/timeline` as const;

  const unfoldTo = ({ track, row }: { track: string; row: number }) => {
    const last = layout.homes.get(track)?.at(-1);
    if (last?.folded && (last.role === 'track' ? row > 0 : last.track?.id !== track))
      toggleIn('fold', last.key);
    setReveal({ track, row });
  };

  const goTo = (event: TraceEvent) => {
    selectEvent(event);
    unfoldTo(event);
    camera.flyTo(showing(camera.destination, spanOf(event)));
  };

  // Moves queue, and each starts where the last one ended, so quick keys all count on a slow link.
  const queue = useRef(Promise.resolve());
  const latestGoTo = useRef(goTo);
  latestGoTo.current = goTo;
  const move = (find: Move, arrived?: (event: TraceEvent) => void) => {
    const run = async () => {
      const from = selectionKey();
      const event = await find();
      // A click meanwhile has the last word.
      if (!event || selectionKey() !== from) return;
      latestGoTo.current(event);
      arrived?.(event);
    };
    queue.current = queue.current.then(run).catch(() => {});
  };
  const askFromSelected = async (step: number | null) => {
    const selected = eventQuery(route.value.query);
    return selected && get(`${traceApi(id)}/event`, { ...selected, step });
  };

  // A graph's launch has many kernels, and the way back from it leads to the one that was left.
  const trail = useRef<{ from: TraceEvent; to: TraceEvent }>();
  const leaving = (left: EventDetail | null, to: TraceEvent) => {
    if (left?.related.some((one) => one.relation !== 'work' && isSame(one.event, to)))
      trail.current = { from: left.event, to };
    return to;
  };
  const acrossArrow = async (toWork: boolean) => {
    const here = await askFromSelected(null);
    if (!here) return null;
    if (toWork && trail.current && isSame(trail.current.to, here.event)) return trail.current.from;
    const other = here.related.find(({ relation }) => (relation === 'work') === toWork);
    return other && leaving(here, other.event);
  };

  // A link from another page says what to select, and leaves it to this one to bring it into view.
  useEffect(() => {
    if (!route.value.query.has('go')) return;
    if (detail && !load.busy) {
      setQuery({ go: null });
      camera.jumpTo(around(spanOf(detail.event), 0.15));
      unfoldTo(detail.event);
    } else if (span) {
      setQuery({ go: null });
      camera.jumpTo(around(span, 0.5));
      const near = trackNamedIn(query, tracks.tracks);
      if (near) unfoldTo({ track: near.id, row: 0 });
    }
  });

  const findWork = async (): Promise<Span> => {
    const whole = { from: 0, to: tracks.duration_ns + 1 };
    const busy = sampleOf(
      tracks.tracks.filter(({ kind }) => kind === 'busy'),
      MOST_DEVICES_ASKED,
    );
    const ends = await Promise.all(
      busy.flatMap((track) =>
        [false, true].map((last) =>
          outermostIn(timeline, { track: track.id, row: 0 }, whole, last),
        ),
      ),
    );
    const times = ends.flatMap((event) => (event ? [event.start_ns, event.end_ns] : []));
    return times.length > 0
      ? around({ from: Math.min(...times), to: Math.max(...times) }, 0.96)
      : whole;
  };
  const fitWork = async () => camera.flyTo(await findWork());

  // Most of a short run is start-up, so a first look goes to the GPU's work.
  const knowsWork = complete && !tracks.pending.includes('busy');
  useEffect(() => {
    const untouched = () => route.value.query.toString() === '' && camera.showsWhole;
    if (!knowsWork || !untouched()) return;
    quietly(
      findWork()
        .then((work) => {
          if (untouched() && lengthOf(work) < tracks.duration_ns / 2) camera.jumpTo(work);
        })
        .finally(beginWait()),
    );
    // eslint-disable-next-line react-hooks/exhaustive-deps -- once is enough
  }, [knowsWork]);

  const stepAlong = async (steps: number) => {
    if (eventQuery(route.value.query)) return (await askFromSelected(steps))?.event;
    const { from, to } = camera.destination;
    const stream =
      tracks.tracks.find(({ kind }) => kind === 'stream') ??
      tracks.tracks.find(({ kind }) => kind !== 'series');
    const view = { from: Math.floor(from), to: Math.ceil(to) };
    return stream && outermostIn(timeline, { track: stream.id, row: 0 }, view, steps < 0);
  };
  // Presses that wait for one answer go as one request, or a held key would build up a backlog.
  const waiting = useRef<{ steps: number; tail: Promise<void> } | null>(null);
  const step = (direction: number) => {
    if (waiting.current?.tail === queue.current && eventQuery(route.value.query)) {
      waiting.current.steps += direction;
      return;
    }
    const presses = { steps: direction, tail: queue.current };
    move(() => {
      if (waiting.current === presses) waiting.current = null;
      return stepAlong(presses.steps);
    });
    presses.tail = queue.current;
    waiting.current = presses;
  };

  return {
    load,
    isEvent: !!asked,
    detail,
    span,
    reveal,
    setReveal,
    move,
    goTo: (event: TraceEvent) => goTo(leaving(detail, event)),
    /** For an event whose row is not known. */
    goToStart: ({ track, start_ns, end_ns }: TraceEvent) =>
      move(async () => (await get(`${traceApi(id)}/event`, { track, start_ns, end_ns })).event),
    revealTrack: (track: string) => unfoldTo({ track, row: 0 }),
    fitWork: () => quietly(fitWork()),
    step,
    follow: (toWork: boolean) => move(() => acrossArrow(toWork)),
    /** The selection; and if that is already what is shown, the events at its arrows too. */
    fit: () => {
      if (!detail) return span ? camera.flyTo(around(span, 0.9)) : quietly(fitWork());
      const alone = around(spanOf(detail.event), 0.6);
      const events = [detail.event, detail.related_span ?? detail.event];
      const all = {
        from: Math.min(...events.map((one) => one.start_ns)),
        to: Math.max(...events.map((one) => one.end_ns)),
      };
      camera.flyTo(
        Math.abs(lengthOf(alone) - lengthOf(camera.view.value)) < 2 ? around(all, 0.8) : alone,
      );
    },
  };
}
