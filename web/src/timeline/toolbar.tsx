import type { Tracks } from '../api/timeline_types';
import type { Trace } from '../api/types';
import { useParam } from '../app/router';
import { useTrace } from '../trace/context';
import { idleCause, idleCauses, workColors } from '../ui/colors';
import { Badge, Button, IconButton, Segmented } from '../ui/controls';
import { Menu } from '../ui/overlays';
import type { Camera } from './camera';
import type { Layout } from './lanes';
import { Search } from './search';
import { zoomed } from './span';
import { toggleIn } from './url_state';
import type { Selection } from './use_selection';

const STAGES: Partial<Record<string, string>> = {
  gpu: 'streams',
  busy: 'busy time',
  host: 'threads',
  gpu_ranges: 'ranges on the GPU',
  idle: 'idle causes',
};

function indexingNote({ pending, pending_progress }: Trace): string {
  const done = pending_progress === null ? '' : `: ${Math.floor(100 * pending_progress)}%`;
  return `Indexing ${STAGES[pending[0] ?? ''] ?? 'more tracks'}${done}`;
}

function Legend() {
  const entry = (color: string, label: string, meaning?: string) => (
    <div class="row" key={label}>
      <span class="swatch" style={{ background: color }} />
      <span class="legend-label">{label}</span>
      <span class="faint">{meaning}</span>
    </div>
  );
  return (
    <div class="legend">
      <h3>GPU work</h3>
      {entry(workColors.kernel, 'Kernel', 'Shades of blue tell names apart.')}
      {entry(workColors.communication, 'Communication', 'NCCL and the like')}
      {entry(workColors.copy, 'Copy')}
      {entry(workColors.memset, 'Memset')}
      <h3>Why the GPU was idle</h3>
      {Object.keys(idleCauses)
        .map(idleCause)
        .map(({ color, label, meaning }) => entry(color, label, meaning))}
      <p class="faint">
        Where events are too small to draw, a column’s solid part is the share of time that they
        took.
      </p>
    </div>
  );
}

export function Toolbar({
  camera,
  layout,
  tracks,
  selection,
}: {
  camera: Camera;
  layout: Layout;
  tracks: Tracks;
  selection: Selection;
}) {
  const trace = useTrace();
  const [axis, setAxis] = useParam('axis', 'elapsed');
  const groups = layout.lanes.filter((lane) => lane.role === 'group');
  const open = groups.filter((lane) => !lane.folded);
  const zoom = (factor: number) => camera.flyTo(zoomed(camera.view.value, 0.5, factor));
  const foldAll = () => {
    toggleIn('fold', ...(open.length > 0 ? open : groups).map((lane) => lane.key));
    // Among many ranks, the same scroll would now show quite different ones.
    if (selection.detail) selection.setReveal({ ...selection.detail.event });
  };
  return (
    <div class="timeline-tools">
      <Search camera={camera} tracks={tracks} selection={selection} />
      {trace.pending.length > 0 && !trace.live && <Badge tone="info">{indexingNote(trace)}</Badge>}
      <span>
        {groups.some((lane) => lane.track) && (
          <Button
            look="quiet"
            title="From the first GPU work to the last (F)"
            onClick={selection.fitWork}
          >
            Fit GPU work
          </Button>
        )}
        <IconButton icon="minus" label="Zoom out (S)" onClick={() => zoom(3)} />
        <IconButton icon="plus" label="Zoom in (W)" onClick={() => zoom(1 / 3)} />
        <IconButton
          icon="fit"
          label="Show the whole trace (0)"
          onClick={() => camera.flyTo(camera.whole)}
        />
        <IconButton
          icon="fold"
          label={open.length > 0 ? 'Collapse all groups' : 'Expand all groups'}
          onClick={foldAll}
        />
      </span>
      {trace.wall_origin_ns !== null && (
        <Segmented
          label="Axis"
          options={[
            ['elapsed', 'Elapsed'],
            ['wall', 'Wall clock'],
          ]}
          value={axis}
          onChange={setAxis}
        />
      )}
      <Menu label="Legend" icon="info">
        <Legend />
      </Menu>
    </div>
  );
}
