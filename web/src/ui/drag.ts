const SLOP_PIXELS = 3;

export interface DragHandlers {
  /** With the distance from where the button went down. */
  move: (dx: number, dy: number) => void;
  /** `moved` is false for a click. */
  end?: (moved: boolean) => void;
}

/** Follows the pointer that went `down`, also outside its element, until it is let go. */
export function followDrag(down: PointerEvent, { move, end }: DragHandlers) {
  if (down.button !== 0) return;
  const element = down.currentTarget as HTMLElement;
  const listening = new AbortController();
  const { signal } = listening;
  let moved = false;
  element.setPointerCapture(down.pointerId);
  element.addEventListener(
    'pointermove',
    (event) => {
      const [dx, dy] = [event.clientX - down.clientX, event.clientY - down.clientY];
      moved ||= Math.hypot(dx, dy) > SLOP_PIXELS;
      if (moved) move(dx, dy);
    },
    { signal },
  );
  const finish = (event: PointerEvent) => {
    listening.abort();
    end?.(moved || event.type === 'pointercancel');
  };
  element.addEventListener('pointerup', finish, { signal });
  element.addEventListener('pointercancel', finish, { signal });
}
