import type { EventName, Tracks } from '../api/timeline_types';
import { useSignal, type Signal } from '../app/signal';
import { counted, formatDuration, formatQuantity, formatShare, formatTime } from '../text/format';
import { metricLabel } from '../text/metrics';
import { clipped, inert } from '../text/names';
import { eventColor, idleCause } from '../ui/colors';
import { Tooltip } from '../ui/overlays';
import { eventLabel } from './draw_events';
import type { Hit } from './hit';
import { whereIs } from './lanes';
import { lengthOf } from './span';

export interface Hover {
  hit: Hit;
  x: number;
  y: number;
}

function Name({ event }: { event: EventName }) {
  return (
    <strong>
      <span class="swatch" style={{ background: eventColor(event) }} />{' '}
      {event.kind === 'idle' && 'Idle: '}
      {clipped(eventLabel(event), 200)}
    </strong>
  );
}

function Words({ hit }: { hit: Hit }) {
  switch (hit.type) {
    case 'event': {
      const { start_ns, end_ns, kind, name, open } = hit.event;
      return (
        <>
          <Name event={hit.event} />
          {kind !== 'mark' && (open ? 'Never ended ' : `${formatDuration(end_ns - start_ns)} `)}
          <span class="faint">at {formatTime(start_ns)}</span>
          {hit.ties > 1 && (
            <div class="soft">
              One of {counted(hit.ties, 'event')} at this instant. Click, then ← and → go through
              them.
            </div>
          )}
          {kind === 'idle' && <div class="soft">{idleCause(name).meaning}</div>}
        </>
      );
    }
    case 'crowd':
      return (
        <>
          <Name event={hit.longest} />
          {formatShare(hit.busy)} of {formatDuration(lengthOf(hit.span))}
          {hit.count > 1 && (
            <span class="faint">
              {' '}
              in {hit.blurred && 'about '}
              {counted(hit.count, 'event')},{' '}
              {hit.blurred ? 'such as this one' : 'of which this is the longest'}
            </span>
          )}
        </>
      );
    case 'reading': {
      const { mean, min, max } = hit.reading;
      const shown = (value: number) => formatQuantity(value, hit.track.unit);
      return (
        <>
          <strong>{metricLabel(hit.track.name)}</strong>
          {shown(mean)}
          {max > min && (
            <span class="faint">
              {' '}
              on average, from {shown(min)} to {shown(max)}
            </span>
          )}
        </>
      );
    }
    case 'loss':
      return (
        <>
          <strong>Data is missing or in doubt here</strong>
          {inert(hit.loss.message)}
        </>
      );
    case 'off':
      return <>Not observed: capture was off, or the GPU’s work could not be seen</>;
  }
}

function trackOf(hit: Hit): string | null {
  if (hit.type === 'event') return hit.event.track;
  if (hit.type === 'crowd') return hit.track;
  return hit.type === 'reading' ? hit.track.id : null;
}

export function HoverTip({ hover, tracks }: { hover: Signal<Hover | null>; tracks: Tracks }) {
  const now = useSignal(hover);
  if (!now) return null;
  const track = trackOf(now.hit);
  return (
    <Tooltip x={now.x} y={now.y}>
      <Words hit={now.hit} />
      {track && <div class="faint">{inert(whereIs(tracks, track))}</div>}
    </Tooltip>
  );
}
