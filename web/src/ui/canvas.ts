import type { RefObject } from 'preact';
import { useLayoutEffect, useState } from 'preact/hooks';
import { Signal } from '../app/signal';
import { theme } from '../app/theme';

const NAMES = [
  'surface',
  'sunken',
  'line',
  'line-strong',
  'text',
  'text-soft',
  'text-faint',
  'accent',
  'on-accent',
  'bar',
  'error',
  'warning',
] as const;

export type Palette = Record<(typeof NAMES)[number], string>;
export type Context = CanvasRenderingContext2D;

export const FONT = '11px Inter, system-ui, sans-serif';

function readPalette(): Palette {
  const style = getComputedStyle(document.documentElement);
  return Object.fromEntries(
    NAMES.map((name) => [name, style.getPropertyValue(`--${name}`)]),
  ) as Palette;
}

/** The theme's colours. It also changes when the font has arrived, so that text is drawn again. */
export const palette = new Signal(readPalette());
theme.watch(() => palette.set(readPalette()));
void document.fonts.load(FONT).then(() => palette.set(readPalette()));

export interface Size {
  width: number;
  height: number;
}

export function useSize(element: RefObject<HTMLElement>): Size {
  const [size, setSize] = useState({ width: 0, height: 0 });
  useLayoutEffect(() => {
    const target = element.current;
    if (!target) return;
    const measure = () => setSize({ width: target.clientWidth, height: target.clientHeight });
    const observer = new ResizeObserver(measure);
    observer.observe(target);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return size;
}

/** A context in CSS pixels that is sharp on any screen, or null if there is nothing to draw on. */
export function beginFrame(
  canvas: HTMLCanvasElement | null,
  { width, height }: Size,
): Context | null {
  const context = canvas?.getContext('2d', { alpha: false });
  if (!canvas || !context || width <= 0 || height <= 0) return null;
  const [across, down] = [
    Math.round(width * devicePixelRatio),
    Math.round(height * devicePixelRatio),
  ];
  if (canvas.width !== across || canvas.height !== down)
    Object.assign(canvas, { width: across, height: down });
  context.setTransform(across / width, 0, 0, down / height, 0, 0);
  context.font = FONT;
  // Any spacing switches ligatures off.
  context.letterSpacing = '0.01px';
  context.textBaseline = 'middle';
  context.fillStyle = palette.value.surface;
  context.fillRect(0, 0, width, height);
  return context;
}

/** Where a pointer is, from an element's top left corner. */
export function pointIn(element: Element, event: MouseEvent): { x: number; y: number } {
  const box = element.getBoundingClientRect();
  return { x: event.clientX - box.left, y: event.clientY - box.top };
}
