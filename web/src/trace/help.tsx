import { Facts } from '../ui/layout';
import { Dialog } from '../ui/overlays';

const keys: [keys: string, action: string][] = [
  ['W S', 'Zoom in and out'],
  ['A D', 'Pan left and right'],
  ['↑ ↓', 'Scroll the tracks'],
  ['← →', 'Previous and next event of the row'],
  ['[ ]', 'Follow the arrow to the call, or to its work'],
  ['F', 'Fit the selection, or the GPU work'],
  ['0', 'Show the whole trace'],
  ['M', 'Make the selected event a span'],
  ['/', 'Search'],
  ['N P', 'Next and previous match'],
  ['Esc', 'Clear the selection'],
  ['1 … 9', 'Go to a page'],
];

export function Help({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard and mouse" wide onClose={onClose}>
      <div class="help">
        <div class="keys">
          {keys.map(([names, action]) => (
            <div class="row" key={names}>
              <span class="row">
                {names
                  .split(' ')
                  .map((name) => (name === '…' ? name : <kbd key={name}>{name}</kbd>))}
              </span>
              {action}
            </div>
          ))}
        </div>
        <Facts
          facts={[
            ['Wheel', 'Zoom; over the names, scroll'],
            ['Shift + wheel', 'Pan'],
            ['Drag', 'Pan and scroll'],
            ['Shift + drag', 'Select a span'],
            ['Drag on the axis', 'Select a span'],
            ['Click', 'Show an event’s details'],
            ['Double click', 'Zoom to an event'],
            ['Drag on the overview', 'Choose or move the view'],
          ]}
        />
      </div>
    </Dialog>
  );
}
