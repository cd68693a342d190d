import { useEffect, useState } from 'preact/hooks';
import type { TraceEvent, Tracks } from '../api/timeline_types';
import { route, setQuery, useRoute } from '../app/router';
import { useAnswer, useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import type { Camera } from './camera';
import type { Layout } from './lanes';
import { neighbourOf, outermostIn } from './neighbour';
import { around, lengthOf, showing, spanOf, type Span } from './span';
import { eventQuery, selectEvent, selectedSpan, toggleIn } from './url_state';

/** If such a request fails, so does the next one for the tracks, which says why. */
const quietly = (work: Promise<void>) => void work.catch(() => {});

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
    camera.flyTo(showing(camera.view.value, spanOf(event)));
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
      const is = (name: 'thread' | 'device') =>
        tracks.tracks.find(
          (track) => track.kind !== 'series' && String(track[name]) === query.get(name),
        );
      const near = is('device') ?? is('thread');
      if (near) unfoldTo({ track: near.id, row: 0 });
    }
  });

  const findWork = async (): Promise<Span> => {
    const whole = { from: 0, to: tracks.duration_ns + 1 };
    const busy = tracks.tracks.filter(({ kind }) => kind === 'busy');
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
      findWork().then((work) => {
        if (untouched() && lengthOf(work) < tracks.duration_ns / 2) camera.jumpTo(work);
      }),
    );
    // eslint-disable-next-line react-hooks/exhaustive-deps -- once is enough
  }, [knowsWork]);

  const stepAlong = async (direction: number) => {
    const { from, to } = camera.view.value;
    const stream =
      tracks.tracks.find(({ kind }) => kind === 'stream') ??
      tracks.tracks.find(({ kind }) => kind !== 'series');
    const next = detail
      ? await neighbourOf(timeline, detail.event, direction, tracks.duration_ns)
      : stream &&
        (await outermostIn(
          timeline,
          { track: stream.id, row: 0 },
          { from: Math.floor(from), to: Math.ceil(to) },
          direction < 0,
        ));
    if (next) goTo(next);
  };

  return {
    load,
    isEvent: !!asked,
    detail,
    span,
    reveal,
    setReveal,
    goTo,
    fitWork: () => quietly(fitWork()),
    step: (direction: number) => quietly(stepAlong(direction)),
    follow: (toWork: boolean) => {
      const other = detail?.related.find(({ relation }) => (relation === 'work') === toWork);
      if (other) goTo(other.event);
    },
    /** The selection; and if that is already what is shown, the events at its arrows too. */
    fit: () => {
      if (!detail) return span ? camera.flyTo(around(span, 0.9)) : quietly(fitWork());
      const alone = around(spanOf(detail.event), 0.6);
      const events = [detail.event, ...detail.related.map((one) => one.event)];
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
