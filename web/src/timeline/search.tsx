import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { get } from '../api/client';
import type { TraceEvent } from '../api/timeline_types';
import { toError, useSettled } from '../api/use_load';
import { setQuery, useRoute } from '../app/router';
import { formatCount } from '../text/format';
import { useAnswer, useTrace } from '../trace/context';
import { traceApi } from '../trace/links';
import { IconButton, SearchBox } from '../ui/controls';
import { useKeys } from '../ui/use_keys';
import type { Camera } from './camera';

export function Search({
  camera,
  onFound,
}: {
  camera: Camera;
  onFound: (event: TraceEvent) => void;
}) {
  const { id } = useTrace();
  const { query } = useRoute();
  const text = query.get('q') ?? '';
  const exact = query.has('exact');
  const input = useRef<HTMLInputElement>(null);
  const settled = useSettled(text, 150);
  const tally = useAnswer('search', settled ? { q: settled, exact, index: 0 } : null, 'revision');
  const [place, setPlace] = useState<{ text: string; index: number | null; error?: Error }>();
  const index = place?.text === text ? place.index : null;

  // Steps queue, so that quick presses each count.
  const steps = useRef(Promise.resolve(place));
  const step = (direction: number) => {
    if (!text) return;
    steps.current = steps.current.then(async (last) => {
      const at = last?.text === text ? last.index : null;
      const where =
        at !== null
          ? { index: at + direction }
          : direction > 0
            ? { from_ns: Math.floor(camera.view.value.from) }
            : { index: -1 };
      try {
        const found = await get(`${traceApi(id)}/search`, { q: text, exact, ...where });
        if (found.event) onFound(found.event);
        setPlace({ text, index: found.index });
        return { text, index: found.index };
      } catch (thrown) {
        setPlace({ text, index: at, error: toError(thrown) });
        return last;
      }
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
  const count = text && settled === text ? tally.value?.count : undefined;
  const soFar = tally.value?.thinned
    ? ' among the events that this file keeps'
    : tally.value?.pending.length
      ? ' so far'
      : '';
  let words = '';
  if (error) words = error.message;
  else if (count === 0) words = `No match${soFar}`;
  else if (count)
    words =
      (index === null
        ? `${formatCount(count)} found`
        : `${formatCount(index + 1)} of ${formatCount(count)}`) + soFar;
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
        <IconButton icon="up" label="Previous match" disabled={!count} onClick={() => step(-1)} />
        <IconButton icon="down" label="Next match" disabled={!count} onClick={() => step(1)} />
      </span>
      <output class="soft clip" aria-label="Matches">
        {words}
      </output>
    </div>
  );
}
