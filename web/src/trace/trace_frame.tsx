import { useLayoutEffect, useMemo, useRef, useState } from 'preact/hooks';
import { get, isOffline } from '../api/client';
import type { Trace, TraceState } from '../api/types';
import { useLoad, usePolling } from '../api/use_load';
import { crumb } from '../app/crumb';
import type { Edition, PageProps } from '../app/edition';
import { navigate, useRoute } from '../app/router';
import { inert, placeOf } from '../text/names';
import { Badge, IconButton } from '../ui/controls';
import { Notice } from '../ui/layout';
import { Prose } from '../ui/prose';
import { Contained, EmptyState, ErrorState, Loading } from '../ui/states';
import { useKeys } from '../ui/use_keys';
import { TraceContext } from './context';
import { showsWholeTrace } from './filter_query';
import { Help } from './help';
import { traceApi } from './links';
import { tracePages } from './pages';
import { useTabLinks } from './tab_links';

function pollingMs(trace: TraceState | undefined, filesChange: boolean): number | false {
  if (!trace || isOffline()) return false;
  if (trace.state === 'failed') return filesChange && 2000;
  if (trace.state === 'opening') return 100;
  if (trace.pending.length > 0 || trace.live) return 400;
  return (!trace.complete || filesChange) && 2000;
}

function Status({ trace, lost }: { trace: Trace; lost: boolean }) {
  if (lost) return <Badge tone="error">The server does not answer</Badge>;
  if (trace.live && !isOffline())
    return (
      <Badge tone="good">
        <span class="pulse" /> Live
      </Badge>
    );
  return trace.complete && !trace.cut_short ? null : <Badge tone="warning">Cut short</Badge>;
}

function Replaced() {
  const [seen, setSeen] = useState(false);
  if (seen) return null;
  return (
    <Notice tone="warning">
      <div class="row">
        <span class="grow">The file was overwritten. All pages now show the new trace.</span>
        <IconButton icon="close" label="Dismiss" onClick={() => setSeen(true)} />
      </div>
    </Notice>
  );
}

function OpenTrace(props: { trace: Trace; page: string; lost: boolean; replaced: boolean }) {
  const { trace, page, lost } = props;
  const { query } = useRoute();
  const pages = tracePages.filter(({ needsServer }) => !needsServer || !isOffline());
  const current = pages.find(({ key }) => key === page);

  const link = useTabLinks(trace, page);
  // The timeline shows its own span, and no other filter.
  const waiting = showsWholeTrace(page) && query.has('filters');

  const [helping, setHelping] = useState(false);
  useKeys({
    '?': () => setHelping(true),
    ...Object.fromEntries(
      pages.slice(0, 9).map((one, index) => [index + 1, () => navigate(link(one.key))]),
    ),
  });

  return (
    <TraceContext.Provider value={trace}>
      <div class="trace-bar" data-indexing={trace.pending.length > 0 || undefined}>
        <nav class="tabs" aria-label="Pages of this trace">
          {pages.map((one) => (
            <a
              key={one.key}
              href={link(one.key)}
              aria-current={one === current ? 'page' : undefined}
            >
              {one.label}
            </a>
          ))}
        </nav>
        <span class="grow" />
        {waiting && (
          <span title="This page shows the whole trace. The filters still hold on the others.">
            <Badge>Not filtered</Badge>
          </span>
        )}
        <span role="status">
          <Status trace={trace} lost={lost} />
        </span>
        <IconButton icon="keyboard" label="Keyboard and mouse" onClick={() => setHelping(true)} />
      </div>
      {props.replaced && <Replaced />}
      <Contained key={page}>
        {current ? <current.Page /> : <EmptyState title="There is no such page" icon="search" />}
      </Contained>
      {helping && <Help onClose={() => setHelping(false)} />}
    </TraceContext.Provider>
  );
}

function Frame({ id, page, edition }: { id: string; page: string; edition: Edition }) {
  const { filesChange = false, namedTraces } = edition;
  // eslint-disable-next-line react-hooks/exhaustive-deps -- a new page must not meet an old state
  const load = useLoad(() => get(traceApi(id)), [id, page]);
  // What is on screen stays there if the server goes away, as that of `trace --view` does.
  const known = useRef<TraceState>();
  if (load.value && JSON.stringify(load.value) !== JSON.stringify(known.current))
    known.current = load.value;
  const trace = known.current;
  usePolling(load, load.error ? !!trace && 5000 : pollingMs(trace, filesChange));
  const firstRun = useRef<string>();

  const name = trace?.name ?? '';
  useLayoutEffect(() => {
    crumb.set(namedTraces ? inert(name) : placeOf(name, null));
    return () => crumb.set('');
  }, [name, namedTraces]);

  // Most polls bring no news, and should not draw the page again. Under a new key, nothing that was
  // loaded from an overwritten file stays on screen.
  const lost = !!load.error;
  const open = useMemo(() => {
    if (trace?.state !== 'ready') return null;
    const replaced = trace.run !== (firstRun.current ??= trace.run);
    return <OpenTrace key={trace.run} trace={trace} page={page} lost={lost} replaced={replaced} />;
  }, [trace, page, lost]);

  if (open) return open;
  if (load.error) return <ErrorState error={load.error} retry={load.reload} />;
  if (trace?.state !== 'failed')
    return <Loading label={`Opening ${inert(name)}`} share={trace?.progress} />;
  return (
    <EmptyState title={`${inert(name)} could not be opened`} icon="error" tone="error">
      <span role="alert">
        <Prose text={trace.error} />
      </span>
    </EmptyState>
  );
}

export function TraceFrame({ params: { id = '', page = 'summary' }, edition }: PageProps) {
  return <Frame key={id} id={id} page={page} edition={edition} />;
}
