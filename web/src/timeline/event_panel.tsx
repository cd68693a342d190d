import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { isOffline } from '../api/client';
import type { EventDetail, EventKind, TraceEvent, Tracks } from '../api/timeline_types';
import type { Table } from '../api/types';
import { useParam } from '../app/router';
import { rowsOf } from '../table/model';
import { Pager } from '../table/table_card';
import { counted, formatDuration, formatQuantity } from '../text/format';
import { metricLabel } from '../text/metrics';
import { clipped, inert, placeOf, tidyName } from '../text/names';
import { useTrace } from '../trace/context';
import { traceHref } from '../trace/links';
import { eventColor } from '../ui/colors';
import { Badge, Button, CopyButton } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Facts } from '../ui/layout';
import { CollectiveSides } from './collective_panel';
import { eventLabel } from './draw_events';
import { eventFacts } from './event_facts';
import { Panel } from './panel';
import type { CollectiveLoad } from './use_collective';

const kindWords: Record<EventKind, string> = {
  kernel: 'Kernel',
  copy: 'Copy',
  memset: 'Memset',
  graph: 'Graph',
  call: 'API call',
  range: 'Range',
  operator: 'Operator',
  python: 'Python',
  mark: 'Mark',
  gpu_range: 'Range on the GPU',
  migration: 'Migration',
  overhead: 'Overhead',
  cpu: 'CPU sample',
  idle: 'Idle',
  busy: 'GPU',
};

/** As many as the route `event` lists. */
const RELATED_AT_ONCE = 100;
const relationWords = { call: 'Launched by', work: 'Launched', range: 'On the host' };

function Part({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <div class="panel-part" role="group" aria-label={title}>
      <h3>{title}</h3>
      {children}
    </div>
  );
}

function EventLinks({ events, onGo }: { events: TraceEvent[]; onGo: (event: TraceEvent) => void }) {
  return (
    <div class="event-links">
      {events.map((event, index) => (
        <button type="button" key={index} title={clipped(event.name)} onClick={() => onGo(event)}>
          <span class="swatch" style={{ background: eventColor(event) }} />
          <span class="grow clip">{eventLabel(event)}</span>
          <span class="faint">{formatDuration(event.end_ns - event.start_ns)}</span>
          <Icon name="arrow" size={13} />
        </button>
      ))}
    </div>
  );
}

/** Under Python lie dozens of a framework's native frames, which are shown only on request. */
function Stack({ stack }: { stack: Table }) {
  const [all, setAll] = useState(false);
  const frames = rowsOf(stack);
  const telling = frames.some((frame) => frame.cell('python'))
    ? frames.filter((frame) => frame.cell('python') || frame.cell('own'))
    : frames;
  return (
    <ol class="frames">
      {telling.length < frames.length && (
        <li>
          <button type="button" aria-expanded={all} onClick={() => setAll(!all)}>
            {all ? 'Hide' : 'Show'} {counted(frames.length - telling.length, 'native frame')}
          </button>
        </li>
      )}
      {(all ? frames : telling).map((frame, index) => (
        <li
          key={index}
          class={frame.cell('own') ? 'row own' : 'row soft'}
          title={clipped(`${frame.text('function')} ${frame.text('file')}`)}
        >
          <span class="grow clip">{tidyName(frame.text('function')) || '?'}</span>
          <span class="clip">
            {placeOf(frame.text('file') || frame.text('module'), frame.number('line'))}
          </span>
        </li>
      ))}
    </ol>
  );
}

export function EventPanel(props: {
  detail: EventDetail;
  collective: CollectiveLoad | null;
  tracks: Tracks;
  wallOrigin: bigint | null;
  onGo: (event: TraceEvent) => void;
  onGoToSide: (kernel: TraceEvent) => void;
  onFit: () => void;
}) {
  const { detail, onGo } = props;
  const { event, related, ranges, counters, stack } = detail;
  const { id, rows } = useTrace();
  const track = props.tracks.tracks.find((one) => one.id === event.track);
  const { when, what } = eventFacts(detail, props.wallOrigin, track?.rank ?? null);
  const [offset, setOffset] = useParam('related', '0');
  const label = eventLabel(event);
  const isShortened =
    event.kind !== 'idle' &&
    event.kind !== 'busy' &&
    (inert(event.name) !== label || label.length > 80);
  const own = rowsOf(stack).find((frame) => frame.cell('own') && frame.cell('file'));
  const relation = related[0]?.relation;
  const kernelLink = (page: string, text: string) => (
    <a class="button quiet" href={traceHref(id, page, { kernel: event.name })}>
      {text}
    </a>
  );
  const heading = (
    <>
      <span class="swatch" style={{ background: eventColor(event) }} />
      <h2 class="clip" aria-live="polite">
        {label}
      </h2>
      <Badge>{kindWords[event.kind]}</Badge>
      {own && (
        <code class="own-line" title={`Your line that caused it, in ${clipped(own.text('file'))}`}>
          {placeOf(own.text('file'), own.number('line'))}
        </code>
      )}
      <CopyButton text={event.name} label="Copy the name" />
      <span class="grow" />
      {event.kind === 'kernel' && kernelLink('kernels', 'All launches')}
      {event.kind === 'kernel' && !!rows.inspections && kernelLink('source', 'Source')}
      <Button look="quiet" icon="fit" onClick={props.onFit}>
        Zoom to it
      </Button>
    </>
  );
  return (
    <Panel label="Selected event" heading={heading}>
      <div class="panel-parts">
        <Part title="Time and place">
          <Facts facts={when} />
        </Part>
        {props.collective && (
          <Part title="Collective">
            <CollectiveSides load={props.collective} onGo={props.onGoToSide} />
          </Part>
        )}
        {what.length > 0 && (
          <Part title={event.kind === 'kernel' ? 'Launch' : 'Details'}>
            <Facts facts={what} />
          </Part>
        )}
        {(relation || ranges.length > 0 || isShortened) && (
          <div class="panel-part stack">
            {relation && (
              <Part title={relationWords[relation]}>
                <Pager
                  offset={Number(offset) || 0}
                  size={RELATED_AT_ONCE}
                  total={detail.related_total}
                  onMove={(to) => setOffset(String(to))}
                />
                <EventLinks events={related.map((one) => one.event)} onGo={onGo} />
              </Part>
            )}
            {ranges.length > 0 && (
              <Part title="Inside">
                <EventLinks events={[...ranges].reverse()} onGo={onGo} />
              </Part>
            )}
            {isShortened && (
              <Part title="Full name">
                <code class="wrap soft">{inert(event.name)}</code>
              </Part>
            )}
          </div>
        )}
        {!!counters?.rows.length && (
          <Part title={`Counters (${rowsOf(counters)[0]?.shown('method')})`}>
            <div class="counter-values">
              {rowsOf(counters).map((row) => (
                <div class="row" key={row.text('metric')} title={row.shown('metric')}>
                  <span class="grow clip faint">{metricLabel(row.text('metric'))}</span>
                  {row.number('value') === null
                    ? '–'
                    : formatQuantity(row.number('value') ?? 0, row.text('unit'))}
                </div>
              ))}
            </div>
          </Part>
        )}
        {!!stack?.rows.length && (
          <Part title="Call stack">
            <Stack stack={stack} />
          </Part>
        )}
        {isOffline() && (
          <p class="panel-part faint">
            An exported page has only names and times. For the rest, open the trace with{' '}
            <code>warpglass view</code>.
          </p>
        )}
      </div>
    </Panel>
  );
}
