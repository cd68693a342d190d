import type { ComponentChildren } from 'preact';
import { Signal, useSignal } from '../app/signal';
import { IconButton } from '../ui/controls';
import { followDrag } from '../ui/drag';
import { clamp } from './span';
import { clearSelection } from './url_state';

const panelHeight = new Signal(Math.round(clamp(innerHeight * 0.31, 180, 340)));

/** The drawer under the tracks, which tells of the selection. */
export function Panel(props: {
  label: string;
  heading: ComponentChildren;
  children: ComponentChildren;
}) {
  const height = useSignal(panelHeight);
  const resize = (by: number) => panelHeight.set(clamp(height + by, 90, innerHeight - 300));
  return (
    <section class="panel" aria-label={props.label} style={{ height }}>
      <div
        class="panel-grip"
        role="separator"
        aria-label="Height of the details"
        aria-valuenow={height}
        tabIndex={0}
        onPointerDown={(down) => followDrag(down, { move: (_, dy) => resize(-dy) })}
        onKeyDown={(event) => {
          if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
          event.preventDefault();
          resize(event.key === 'ArrowUp' ? 30 : -30);
        }}
      />
      <header class="row">
        {props.heading}
        <IconButton icon="close" label="Close the details" onClick={clearSelection} />
      </header>
      {props.children}
    </section>
  );
}
