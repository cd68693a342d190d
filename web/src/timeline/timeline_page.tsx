import { useLayoutEffect, useMemo, useState } from 'preact/hooks';
import type { Tracks } from '../api/timeline_types';
import { useRoute } from '../app/router';
import { useAnswer, useTrace } from '../trace/context';
import { Notice, useTitle } from '../ui/layout';
import { Prose } from '../ui/prose';
import { EmptyState, Loaded, Loading } from '../ui/states';
import { useKeys } from '../ui/use_keys';
import { Camera } from './camera';
import { EventPanel } from './event_panel';
import type { Hit } from './hit';
import { layOut } from './lanes';
import { searchFor } from './matcher';
import { Overview } from './overview';
import { Panel } from './panel';
import { spanOf } from './span';
import { SpanPanel } from './span_panel';
import { useWasd } from './steering';
import { Toolbar } from './toolbar';
import { TrackArea } from './track_area';
import {
  clearSelection,
  listIn,
  selectEvent,
  selectLongest,
  selectSpan,
  toggleIn,
  useCameraInUrl,
} from './url_state';
import { useCollective } from './use_collective';
import { useSelection } from './use_selection';

const SCROLL_STEP = 60;

/** A trace that is being recorded has no end yet, and that is no loss. */
const whileLive = (tracks: Tracks): Tracks => ({
  ...tracks,
  losses: tracks.losses.filter(({ code }) => code !== 'cut_short'),
});

function Timeline({ listed }: { listed: Tracks }) {
  const trace = useTrace();
  const tracks = useMemo(() => (trace.live ? whileLive(listed) : listed), [listed, trace.live]);
  const { query } = useRoute();
  const [camera] = useState(() => new Camera(tracks.duration_ns));
  useLayoutEffect(() => camera.setDuration(tracks.duration_ns), [camera, tracks.duration_ns]);
  useCameraInUrl(camera);
  useWasd(camera);

  const layout = useMemo(
    () => layOut(tracks, { toggled: listIn(query, 'fold'), pinned: listIn(query, 'pin') }),
    [tracks, query],
  );
  const [text, exact] = [query.get('q') ?? '', query.has('exact')];
  const matches = useMemo(() => searchFor(text, exact)?.matches ?? null, [text, exact]);
  const wallOrigin =
    query.get('axis') === 'wall' && trace.wall_origin_ns !== null
      ? BigInt(trace.wall_origin_ns)
      : null;
  const selection = useSelection(camera, tracks, layout);
  const { detail, span } = selection;
  const collective = useCollective(detail?.event, tracks);

  const scrollBy = (pixels: number) =>
    camera.scroll.set(Math.max(0, Math.min(layout.height, camera.scroll.value + pixels)));
  useKeys({
    '0': () => camera.flyTo(camera.whole),
    f: selection.fit,
    m: () => detail && selectSpan(spanOf(detail.event)),
    '[': () => selection.follow(false),
    ']': () => selection.follow(true),
    ArrowLeft: () => selection.step(-1),
    ArrowRight: () => selection.step(1),
    ArrowUp: () => scrollBy(-SCROLL_STEP),
    ArrowDown: () => scrollBy(SCROLL_STEP),
    Escape: clearSelection,
  });

  const pick = (hit: Hit | null) => {
    if (hit?.type === 'event') selectEvent(hit.event);
    else if (hit?.type === 'crowd') selectLongest(hit.track, hit.row, hit.span, hit.longest.name);
    else return clearSelection();
    // The panel that opens may cover it.
    selection.setReveal(hit.type === 'event' ? hit.event : { track: hit.track, row: hit.row ?? 0 });
  };

  return (
    <div class="timeline">
      <Toolbar camera={camera} layout={layout} tracks={tracks} selection={selection} />
      {tracks.notes.map((note) => (
        <Notice key={note} tone="warning">
          <Prose text={note} />
        </Notice>
      ))}
      <Overview camera={camera} tracks={tracks} />
      <TrackArea
        camera={camera}
        layout={layout}
        tracks={tracks}
        wallOrigin={wallOrigin}
        selected={detail}
        collective={collective?.value ?? null}
        span={span}
        matches={matches}
        reveal={selection.reveal}
        onFold={(key) => toggleIn('fold', key)}
        onPin={(key) => toggleIn('pin', key)}
        onHit={pick}
        onSpan={selectSpan}
      />
      {span && <SpanPanel span={span} tracks={tracks} onFit={selection.fit} />}
      {detail && (
        <EventPanel
          detail={detail}
          collective={collective}
          tracks={tracks}
          wallOrigin={wallOrigin}
          onGo={selection.goTo}
          onGoToSide={selection.goToStart}
          onFit={selection.fit}
        />
      )}
      {selection.isEvent && !detail && (
        <Panel label="Details" heading={<span class="grow" />}>
          <Loaded load={selection.load}>{() => null}</Loaded>
        </Panel>
      )}
    </div>
  );
}

export function TimelinePage() {
  useTitle('Timeline');
  const { live, pending_progress } = useTrace();
  const load = useAnswer('tracks', {}, 'revision');
  return (
    <Loaded load={load} label="Indexing the GPUs’ tracks" share={pending_progress}>
      {(tracks) => {
        if (tracks.tracks.length > 0) return <Timeline listed={tracks} />;
        if (live || tracks.pending.length > 0)
          return <Loading label="Waiting for the first events" />;
        return (
          <EmptyState
            title="This trace has no events"
            icon="timeline"
            command="warpglass trace -- COMMAND"
          >
            Its diagnostics may say why. This command records kernels, copies, API calls and ranges.
          </EmptyState>
        );
      }}
    </Loaded>
  );
}
