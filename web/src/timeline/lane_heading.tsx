import { counted } from '../text/format';
import { inert } from '../text/names';
import { IconButton } from '../ui/controls';
import { Icon } from '../ui/icon';
import type { Lane } from './lanes';
import { scaleLabel } from './series';

export function LaneHeading(props: {
  lane: Lane;
  y: number;
  fixed: boolean;
  onFold: (key: string) => void;
  onPin: (key: string) => void;
}) {
  const { lane, y, fixed, onFold, onPin } = props;
  const { track, role, folded } = lane;
  const [title, detail] = [inert(lane.title), inert(lane.detail)];
  const isSeries = track?.kind === 'series';
  const tip = [
    [title, detail].filter(Boolean).join(' · '),
    track && role === 'track' && counted(track.events, isSeries ? 'sample' : 'event'),
    !!track?.hidden && `${counted(track.hidden, 'event')} nested too deep to draw`,
  ];
  const words = (
    <>
      <span class="lane-title clip">{title}</span>
      <span class="lane-detail clip">{detail}</span>
    </>
  );
  return (
    <div
      class={`lane ${role} ${fixed ? 'fixed' : ''} ${lane.inSection ? 'inner' : ''}`}
      style={{ top: y, height: lane.height }}
      data-kind={track?.kind}
    >
      <div
        class="lane-line"
        style={{ height: Math.min(lane.height, lane.rowHeight + 6) - 1 }}
        title={tip.filter(Boolean).join('\n')}
      >
        {folded === undefined ? (
          <span class="lane-words">{words}</span>
        ) : (
          <button
            type="button"
            class="lane-words"
            aria-expanded={!folded}
            onClick={() => onFold(lane.key)}
          >
            <Icon name={folded ? 'right' : 'down'} size={12} />
            {words}
          </button>
        )}
        {!!track?.hidden && <Icon name="warning" size={13} />}
        {isSeries && <span class="lane-scale">{scaleLabel(track)}</span>}
        {role === 'track' && (
          <IconButton
            icon="pin"
            label={`Pin ${title}`}
            aria-pressed={!!lane.pinned}
            onClick={() => onPin(lane.key)}
          />
        )}
      </div>
    </div>
  );
}
