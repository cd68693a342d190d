import { useLayoutEffect, useRef } from 'preact/hooks';

/**
 * A double click whose first click was on the canvas. That click may open a panel under the pointer,
 * so the second is caught wherever it lands, and does nothing there. `first` is told what to do if a
 * second click follows, and `isSecond` is true while that one is down.
 */
export function useDoubleClick() {
  const state = useRef({ action: null as (() => void) | null, isSecond: false }).current;
  useLayoutEffect(() => {
    const listening = new AbortController();
    const options = { signal: listening.signal, capture: true };
    const press = (event: MouseEvent) => {
      state.isSecond = event.detail === 2 && event.button === 0 && !!state.action;
      if (state.isSecond) event.preventDefault();
      else state.action = null;
    };
    const swallow = (event: MouseEvent) => {
      if (!state.isSecond || event.detail !== 2) return;
      event.preventDefault();
      event.stopPropagation();
    };
    addEventListener('mousedown', press, options);
    addEventListener('mouseup', () => state.isSecond && state.action?.(), options);
    addEventListener('click', swallow, options);
    return () => listening.abort();
  }, [state]);
  return {
    first: (action: () => void) => void (state.action = action),
    isSecond: () => state.isSecond,
  };
}
