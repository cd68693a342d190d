/** What a user does and sees, in the words that the tests use. */
import { readFileSync } from 'node:fs';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { downloadedInFirefox, firefoxPath } from './firefox';

export { openTab, settled, tabs } from './tabs';

export const canvas = (page: Page) => page.getByRole('application', { name: 'Timeline' });
export const details = (page: Page) => page.getByRole('region', { name: 'Selected event' });
export const card = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
export const matches = (page: Page) => page.getByRole('status', { name: 'Matches' });

export const eventually = (locator: Locator) => expect.poll(() => locator.innerText());

/** The value beside a label in a list of facts. */
export function fact(within: Locator, label: string): Locator {
  return within.locator(`dt:text-is("${label}") + dd`);
}

export async function find(page: Page, text: string) {
  await page.getByRole('searchbox').fill(text);
  await page.keyboard.press('Enter');
  await eventually(matches(page)).toMatch(/^\d+ of/);
  await page.keyboard.press('Escape');
  await details(page).waitFor();
}

export function param(page: Page, name: string): string | null {
  return new URLSearchParams(page.url().split('?')[1]).get(name);
}

export async function boxOf(locator: Locator) {
  const box = await locator.boundingBox();
  if (!box) throw new Error('It is not on screen.');
  return box;
}

/** The window's coordinates of a point of a track's first row, `share` of the way across. */
export async function pointOn(page: Page, kind: string, share: number): Promise<[number, number]> {
  const [area, lane] = [
    await boxOf(canvas(page)),
    await boxOf(page.locator(`.lane[data-kind=${kind}]`).first()),
  ];
  return [area.x + share * area.width, lane.y + 12];
}

export async function drag(page: Page, [x, y]: [number, number], dx: number) {
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.mouse.move(x + dx, y, { steps: 3 });
  await page.mouse.up();
}

/** Counts the timeline's pixels of that look, between two heights of the window. */
export function countPixels(
  page: Page,
  look: 'dark' | 'blue' | 'red',
  top: number,
  bottom: number,
): Promise<number> {
  return canvas(page).evaluate(
    (element: HTMLCanvasElement, [look, top, bottom]) => {
      const y = top - element.getBoundingClientRect().top;
      const data =
        element.getContext('2d')?.getImageData(0, y, element.width, bottom - top).data ?? [];
      let count = 0;
      for (let at = 0; at < data.length; at += 4) {
        const [red = 0, blue = 0] = [data[at], data[at + 2]];
        const looks = {
          dark: red < 110 && blue < 110,
          blue: blue - red > 25,
          red: red - blue > 80,
        };
        if (looks[look]) count++;
      }
      return count;
    },
    [look, top, bottom] as const,
  );
}

export const firstCells = (within: Locator) =>
  within.locator('tbody td:first-child').allInnerTexts();

export async function downloadedBytes(page: Page, link: Locator): Promise<Buffer> {
  if (firefoxPath) return downloadedInFirefox(link);
  const [download] = await Promise.all([page.waitForEvent('download'), link.click()]);
  return readFileSync(await download.path());
}

export async function downloaded(page: Page, link: Locator): Promise<string> {
  return (await downloadedBytes(page, link)).toString();
}
