import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, IconButton } from './controls';
import type { IconName } from './icon';

/** Open for as long as it is rendered. */
export function Dialog(props: {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>('input, select, textarea')?.focus();
  }, []);
  const close = () => dialog.current?.close();
  return (
    <dialog
      ref={dialog}
      class={props.wide ? 'wide' : ''}
      aria-label={props.title}
      onClose={props.onClose}
      onMouseDown={(event) => event.target === dialog.current && close()}
    >
      <div class="stack">
        <div class="row">
          <h2 class="grow">{props.title}</h2>
          <IconButton icon="close" label="Close" onClick={close} />
        </div>
        {props.children}
      </div>
    </dialog>
  );
}

/** A press outside an open menu closes it, and should not do anything drastic besides. */
export const isMenuOpen = () => !!document.querySelector('.menu-items');

/** A button that drops a list of quiet buttons or links. */
export function Menu(props: { label: string; icon?: IconName; children: ComponentChildren }) {
  const [open, setOpen] = useState(false);
  const root = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!open) return;
    const closeIfOutside = (event: Event) =>
      setOpen(!!root.current?.contains(event.target as Node));
    const closeOnEscape = (event: KeyboardEvent) => {
      if (event.key !== 'Escape') return;
      event.preventDefault(); // So that the page's own shortcut leaves it alone.
      setOpen(false);
    };
    const listening = new AbortController();
    document.addEventListener('pointerdown', closeIfOutside, { signal: listening.signal });
    document.addEventListener('keydown', closeOnEscape, { signal: listening.signal });
    return () => listening.abort();
  }, [open]);
  return (
    <div class="menu" ref={root}>
      <Button look="quiet" icon={props.icon} aria-expanded={open} onClick={() => setOpen(!open)}>
        {props.label}
      </Button>
      {open && (
        <div class="menu-items" onClick={() => setOpen(false)}>
          {props.children}
        </div>
      )}
    </div>
  );
}

/** Beside a point of the window, on whichever side has room. */
export function Tooltip({ x, y, children }: { x: number; y: number; children: ComponentChildren }) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    const { offsetWidth: width, offsetHeight: height, style } = box.current;
    style.left = `${Math.max(4, x + 14 + width > innerWidth ? x - 10 - width : x + 14)}px`;
    style.top = `${Math.max(4, y + 16 + height > innerHeight ? y - 10 - height : y + 16)}px`;
  });
  return (
    <div class="tooltip" role="tooltip" ref={box}>
      {children}
    </div>
  );
}
