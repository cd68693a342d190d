import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { eventColor, idleCauses, INK, memoryParts, workColors } from '../../src/ui/colors';

type Matrix = number[][];

/** Full dichromacy in linear RGB, from Machado, Oliveira and Fernandes (2009). */
const visions: Record<string, Matrix> = {
  normal: [
    [1, 0, 0],
    [0, 1, 0],
    [0, 0, 1],
  ],
  protanopia: [
    [0.152286, 1.052583, -0.204868],
    [0.114503, 0.786281, 0.099216],
    [-0.003882, -0.048116, 1.051998],
  ],
  deuteranopia: [
    [0.367322, 0.860646, -0.227968],
    [0.280085, 0.672501, 0.047413],
    [-0.01182, 0.04294, 0.968881],
  ],
  tritanopia: [
    [1.255528, -0.076749, -0.178779],
    [-0.078411, 0.930809, 0.147602],
    [0.004733, 0.691367, 0.3039],
  ],
};

/** To CIE XYZ, as shares of white. */
const TO_XYZ = [
  [0.4339, 0.3762, 0.1899],
  [0.2126, 0.7152, 0.0722],
  [0.0178, 0.1095, 0.8728],
];

const times = (matrix: Matrix, vector: number[]) =>
  matrix.map((row) => row.reduce((sum, factor, at) => sum + factor * (vector[at] ?? 0), 0));

function linear(color: string): number[] {
  const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16) / 255);
  return channels.map((value) =>
    value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4,
  );
}

/** In CIELAB, where about 2.3 is just noticeable. */
function distance(a: string, b: string, vision: Matrix): number {
  const [first = [], second = []] = [a, b].map((color) => {
    const [x = 0, y = 0, z = 0] = times(TO_XYZ, times(vision, linear(color))).map(Math.cbrt);
    return [116 * y - 16, 500 * (x - y), 200 * (y - z)];
  });
  return Math.hypot(...first.map((value, at) => value - (second[at] ?? 0)));
}

function contrast(a: string, b: string): number {
  const lights = [a, b].map((color) => (times(TO_XYZ, linear(color))[1] ?? 0) + 0.05);
  return Math.max(...lights) / Math.min(...lights);
}

const causeColors = Object.values(idleCauses).map(({ color }) => color);

describe.each(Object.entries(visions))('with %s vision', (_, vision) => {
  test.each([
    ['kinds of work', Object.values(workColors)],
    ['causes of idleness', causeColors],
    ['parts of memory', memoryParts.map(({ color }) => color)],
  ])('the %s stay apart', (_, colors) => {
    const close = colors.flatMap((a, at) =>
      colors
        .slice(at + 1)
        .flatMap((b) => (distance(a, b, vision) < 10 ? `${a} ${b} ${distance(a, b, vision)}` : [])),
    );
    expect(close).toEqual([]);
  });
});

test('a label can be read on any event', () => {
  const kinds = ['kernel', 'range', 'operator', 'python', 'call'] as const;
  const shades = kinds.flatMap((kind) =>
    Array.from({ length: 100 }, (_, name) => eventColor({ kind, name: String(name) })),
  );
  for (const color of [...shades, ...causeColors, ...Object.values(workColors)])
    expect(contrast(color, INK)).toBeGreaterThan(4.5);
});

test.each([0, 1])('text meets WCAG AA in theme %i', (index) => {
  const css = readFileSync(new URL('../../src/styles/theme.css', import.meta.url), 'utf8');
  const color = (name: string) =>
    [...css.matchAll(new RegExp(`--${name}: (#\\w{6})`, 'g'))][index]?.[1] ?? '';
  for (const text of ['text', 'text-soft', 'text-faint', 'accent', 'good', 'warning', 'error']) {
    for (const ground of ['page', 'surface', 'sunken']) {
      expect(contrast(color(text), color(ground)), `${text} on ${ground}`).toBeGreaterThan(4.5);
    }
  }
});
