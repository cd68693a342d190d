/** The wheel and the W, A, S and D keys. */
import { useLayoutEffect } from 'preact/hooks';
import { isTaken } from '../ui/use_keys';
import type { Camera } from './camera';
import { clamp } from './span';

export function turnWheel(camera: Camera, event: WheelEvent, width: number) {
  event.preventDefault();
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
  const [across, down] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(across) > Math.abs(down))
    return camera.pan((across || down) / width);
  // A pinch comes as a wheel with Ctrl, in far smaller steps.
  camera.zoom(
    Math.exp(clamp(down * (event.ctrlKey ? 0.01 : 0.003), -0.5, 0.5)),
    event.offsetX / width,
  );
}

/** By the keys' places, so that they lie together on any layout. */
const moves: Partial<Record<string, (camera: Camera, seconds: number) => void>> = {
  KeyW: (camera, seconds) => camera.zoom(Math.exp(-4 * seconds)),
  KeyS: (camera, seconds) => camera.zoom(Math.exp(4 * seconds)),
  KeyA: (camera, seconds) => camera.pan(-1.2 * seconds),
  KeyD: (camera, seconds) => camera.pan(1.2 * seconds),
};

const TAP_SECONDS = 0.04;

/** Moves for as long as a key is held, at a speed that the key's repeat rate does not affect. */
export function useWasd(camera: Camera) {
  useLayoutEffect(() => {
    const held = new Set<string>();
    let frame = 0;
    const run = (since: number) => {
      frame = requestAnimationFrame((now) => {
        for (const code of held) moves[code]?.(camera, clamp((now - since) / 1000, 0, 0.1));
        if (held.size > 0) run(now);
      });
    };
    const press = (event: KeyboardEvent) => {
      const move = moves[event.code];
      if (!move || isTaken(event) || held.has(event.code)) return;
      held.add(event.code);
      move(camera, TAP_SECONDS);
      cancelAnimationFrame(frame);
      run(performance.now());
    };
    const listening = new AbortController();
    const { signal } = listening;
    addEventListener('keydown', press, { signal });
    addEventListener('keyup', (event) => held.delete(event.code), { signal });
    addEventListener('blur', () => held.clear(), { signal });
    return () => {
      listening.abort();
      cancelAnimationFrame(frame);
    };
  }, [camera]);
}
