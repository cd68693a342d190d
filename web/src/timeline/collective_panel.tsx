import type { TraceEvent } from '../api/timeline_types';
import { rankLabel } from '../pages/ranks/rank_grid';
import type { Row } from '../table/model';
import { counted } from '../text/format';
import { Icon } from '../ui/icon';
import { Prose } from '../ui/prose';
import { cameLast, type Collective, type Side } from './collective';
import type { CollectiveLoad } from './use_collective';

const MOST_LISTED = 6;

const waitOf = (call: Row) =>
  call.number('wait_ns') ? `waited ${call.shown('wait_ns')}` : 'did not wait';

function inWords({ own: { call }, others }: Collective): string {
  const size = call.shown('bytes');
  const what = call.shown('name') + (size && ` of ${size}`);
  if (others.length === 0) return `${what}. No other rank’s side was found.`;
  const times = `${waitOf(call)}, and transferred for ${call.shown('transfer_ns')}`;
  return `${what} on ${counted(others.length + 1, 'rank')}. This rank ${times}.`;
}

/** The ranks of the selected kernel's collective, each as a link to its own kernel. */
export function CollectiveSides(props: {
  load: CollectiveLoad;
  onGo: (event: TraceEvent) => void;
}) {
  const { value, error, busy } = props.load;
  if (!value) {
    const none = 'This kernel was not recognised as a rank’s side of a collective.';
    return (
      <p class="faint wrap">
        <Prose text={busy ? 'Looking for the other ranks…' : (error?.message ?? none)} />
      </p>
    );
  }
  const { source, others } = value;
  const link = ({ call, event }: Side, text: string) => (
    <button
      type="button"
      key={`${event.track} ${event.start_ns}`}
      onClick={() => props.onGo(event)}
    >
      <span class="grow clip">{rankLabel(call)}</span>
      <span class="faint">{text}</span>
      <Icon name="arrow" size={13} />
    </button>
  );
  const unlisted = others.length - MOST_LISTED;
  return (
    <>
      <p class="soft wrap">{inWords(value)}</p>
      {others.length > 0 && (
        <div class="event-links">
          {link(source, cameLast(source) ? 'came last' : 'began first')}
          {others.slice(0, MOST_LISTED).map((side) => link(side, waitOf(side.call)))}
        </div>
      )}
      {unlisted > 0 && (
        <p class="faint">And {counted(unlisted, 'more rank')}, with shorter waits or none.</p>
      )}
    </>
  );
}
