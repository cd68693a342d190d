import { useLayoutEffect, useRef } from 'preact/hooks';

/** Whether a key belongs to the browser, a text field or a dialog, and is no shortcut of ours. */
export function isTaken(event: KeyboardEvent): boolean {
  if (event.ctrlKey || event.metaKey || event.altKey || event.defaultPrevented) return true;
  return (
    event.target instanceof Element && !!event.target.closest('input, textarea, select, dialog')
  );
}

/** Shortcuts, by `KeyboardEvent.key`, for as long as the component is shown. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => void>) {
  const latest = useRef(actions);
  latest.current = actions;
  useLayoutEffect(() => {
    const press = (event: KeyboardEvent) => {
      const action = latest.current[event.key];
      if (!action || isTaken(event)) return;
      event.preventDefault();
      action(event);
    };
    addEventListener('keydown', press);
    return () => removeEventListener('keydown', press);
  }, []);
}
