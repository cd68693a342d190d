import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { formatShare } from '../../text/format';
import { useSize } from '../../ui/canvas';

const LINE_PIXELS = 20;

export interface Line {
  /** A heading starts a file or a basic block. */
  heading?: boolean;
  /** A line's number or an instruction's address. */
  gutter: string;
  text: ComponentChildren;
  remark: string;
  share: number | null;
  tip?: string;
  /** `current` is the one that was chosen, and `linked` are those that belong to it. */
  mark?: 'current' | 'linked';
  pick?: () => void;
}

/** Code with its heat. Only the lines in sight exist, since a kernel may have 100,000. */
export function Listing({ label, lines, focus }: { label: string; lines: Line[]; focus: number }) {
  const scroller = useRef<HTMLDivElement>(null);
  const { height } = useSize(scroller);
  const [scroll, setScroll] = useState(0);
  useLayoutEffect(() => {
    const element = scroller.current;
    if (!element || focus < 0 || height === 0) return;
    const y = focus * LINE_PIXELS - element.scrollTop;
    if (y < 0 || y > height - LINE_PIXELS)
      element.scrollTop = (focus + 0.5) * LINE_PIXELS - height / 2;
  }, [focus, height]);

  const pressKey = (event: KeyboardEvent) => {
    const after =
      event.key === 'ArrowDown'
        ? lines.slice(focus + 1)
        : event.key === 'ArrowUp'
          ? lines.slice(0, Math.max(0, focus)).reverse()
          : null;
    if (!after) return;
    event.preventDefault();
    after.find((line) => line.pick)?.pick?.();
  };

  const hottest = lines.reduce(
    (most, line) => Math.max(most, line.heading ? 0 : (line.share ?? 0)),
    1e-9,
  );
  const heat = (line: Line) => Math.min(1, (line.share ?? 0) / hottest);
  const first = Math.max(0, Math.floor(scroll / LINE_PIXELS) - 10);
  const shown = lines.slice(first, first + Math.ceil(height / LINE_PIXELS) + 20);
  return (
    <div class="listing">
      <div
        class="listing-scroll"
        ref={scroller}
        role="listbox"
        aria-label={label}
        tabIndex={0}
        onKeyDown={pressKey}
        onScroll={(event) => setScroll(event.currentTarget.scrollTop)}
      >
        <div
          class="listing-lines"
          style={{ height: lines.length * LINE_PIXELS, paddingTop: first * LINE_PIXELS }}
        >
          {shown.map((line, index) => (
            <div
              key={first + index}
              class={`code-line ${line.heading ? 'heading' : ''} ${line.mark ?? ''}`}
              role="option"
              aria-selected={line.mark === 'current'}
              title={line.tip}
              style={{ '--hot': heat(line) }}
              onClick={line.pick}
            >
              <span class="code-share">{line.share ? formatShare(line.share) : ''}</span>
              <span class="code-gutter">{line.gutter}</span>
              <span class="code-text">{line.text}</span>
              {line.remark && <span class="code-remark">{line.remark}</span>}
            </div>
          ))}
        </div>
      </div>
      {lines.length * LINE_PIXELS > height && (
        <div class="listing-map" aria-hidden="true">
          {lines.map(
            (line, index) =>
              !line.heading &&
              heat(line) > 0.1 && (
                <span
                  key={index}
                  style={{ top: `${(100 * index) / lines.length}%`, opacity: heat(line) }}
                  onClick={line.pick}
                />
              ),
          )}
        </div>
      )}
    </div>
  );
}
