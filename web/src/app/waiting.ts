/**
 * Old figures stay on screen until the new ones have come, so the root element has `data-waiting`
 * meanwhile. The pointer shows it, and the browser tests wait for it to go.
 */
import { useLayoutEffect } from 'preact/hooks';

let waits = 0;

function count(change: number) {
  waits += change;
  document.documentElement.toggleAttribute('data-waiting', waits > 0);
}

/** Returns the function that ends this wait. */
export function beginWait(): () => void {
  count(1);
  return () => count(-1);
}

export function useWait(isWaiting: boolean) {
  useLayoutEffect(() => (isWaiting ? beginWait() : undefined), [isWaiting]);
}
