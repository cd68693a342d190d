import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { get } from '../api/client';
import type { Found, Tracks } from '../api/timeline_types';
import { toError, useSettled } from '../api/use_load';
import { queryString, type Query } from '../app/route';
import { route, setQuery, useRoute } from '../app/router';
import { counted, formatCount } from '../text/format';
import { useAnswer, useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import { IconButton, SearchBox } from '../ui/controls';
import { useKeys } from '../ui/use_keys';
import type { Camera } from './camera';
import { titleOf } from './lanes';
import { searchFor } from './matcher';
import { spanOf, type Span } from './span';
import { namesRankOf } from './track_choice';
import { listIn, selectionKey } from './url_state';
import type { Selection } from './use_selection';

/** The match that was gone to, and the selection that this made. */
interface Place {
  search: string;
  index: number;
  span: Span;
  selection: string;
}

/** Which match to ask for: the next from the selection if that is in view, or else from the view. */
function nextFrom(view: Span, last: Place | undefined, direction: number): Query {
  const { query } = route.value;
  const selected = query.get('at') ?? query.get('start') ?? listIn(query, 'within')[0];
  const isAtLast = last && (selected === undefined || last.selection === selectionKey());
  if (isAtLast && last.span.to >= view.from && last.span.from <= view.to)
    return { index: last.index + direction };
  const time = Number(selected ?? NaN);
  const isInView = time >= view.from && time <= view.to;
  return direction > 0
    ? { from_ns: isInView ? time + 1 : Math.floor(view.from) }
    : { before_ns: isInView ? time : Math.floor(view.to) + 1 };
}

export function Search(props: { camera: Camera; tracks: Tracks; selection: Selection }) {
  const { camera, selection } = props;
  const { id } = useTrace();
  const { query } = useRoute();
  const text = query.get('q') ?? '';
  const exact = query.has('exact');
  const input = useRef<HTMLInputElement>(null);
  const settled = useSettled(text, 150);
  const counting = useMemo(() => searchFor(settled, exact), [settled, exact]);
  const tally = useAnswer('search', counting && { ...counting.query, index: 0 }, 'revision');
  const [place, setPlace] = useState<{ text: string; index: number | null; error?: Error }>();
  const index = place?.text === text ? place.index : null;

  // If no event has the text, the tracks with it in their headings are found instead, or a rank's.
  const wanted = useMemo(() => searchFor(text, exact), [text, exact]);
  const tracks = useMemo(
    () =>
      props.tracks.tracks.filter(
        (track) => !exact && (namesRankOf(text, track) || wanted?.hasName(titleOf(track))),
      ),
    [props.tracks, text, wanted, exact],
  );
  const lastTrack = useRef(-1);
  const stepAmongTracks = (direction: number) => {
    const from = direction < 0 ? Math.max(0, lastTrack.current) : lastTrack.current;
    lastTrack.current = (from + direction + tracks.length) % (tracks.length || 1);
    const track = tracks[lastTrack.current];
    if (track) selection.revealTrack(track.id);
  };

  const last = useRef<Place>();
  const step = (direction: number) => {
    if (!wanted) return;
    const asked = wanted.query;
    const search = queryString(asked);
    let found: Found;
    const find = async () => {
      const from = last.current?.search === search ? last.current : undefined;
      const where = nextFrom(camera.destination, from, direction);
      try {
        found = await get(`${traceApi(id)}/search`, { ...asked, ...where });
      } catch (thrown) {
        return void setPlace({ text, index, error: toError(thrown) });
      }
      setPlace({ text, index: found.index });
      if (found.count === 0) stepAmongTracks(direction);
      return found.event;
    };
    selection.move(find, (event) => {
      const index = found.index ?? 0;
      last.current = { search, index, span: spanOf(event), selection: selectionKey() };
    });
  };

  // A link from a table gives only a name, and means its first event.
  useLayoutEffect(() => {
    if (!query.has('go') || !tally.value?.count) return;
    setQuery({ go: null });
    step(1);
  });

  useKeys({
    '/': () => input.current?.select(),
    n: () => step(1),
    p: () => step(-1),
    N: () => step(-1),
  });
  const pressKey = (event: KeyboardEvent) => {
    if (event.key === 'Enter') step(event.shiftKey ? -1 : 1);
    if (event.key !== 'Escape') return;
    event.preventDefault();
    input.current?.blur();
  };

  const error = place?.error ?? tally.error;
  const count = wanted && settled === text ? tally.value?.count : undefined;
  const soFar = tally.value?.thinned
    ? ' among the events that this file keeps'
    : tally.value?.pending.length
      ? ' so far'
      : '';
  let words = '';
  if (error) words = error.message;
  else if (count === 0 && tracks.length > 0) words = `${counted(tracks.length, 'track')} found`;
  else if (count === 0) words = `No match${soFar}`;
  else if (count)
    words =
      (index === null
        ? `${formatCount(count)} found`
        : `${formatCount(index + 1)} of ${formatCount(count)}`) + soFar;
  const isEmpty = !count && tracks.length === 0;
  return (
    <div class="row timeline-search" role="search">
      <SearchBox
        label="Find a kernel, call or range"
        value={text}
        onInput={(q) => setQuery({ q, exact: null })}
        onKeyDown={pressKey}
        inputRef={input}
      />
      <span>
        <IconButton icon="up" label="Previous match" disabled={isEmpty} onClick={() => step(-1)} />
        <IconButton icon="down" label="Next match" disabled={isEmpty} onClick={() => step(1)} />
      </span>
      <output class="soft clip" aria-label="Matches">
        {words}
      </output>
    </div>
  );
}
