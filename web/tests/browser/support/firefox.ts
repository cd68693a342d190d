/** Playwright drives a stock Firefox over WebDriver BiDi, which lacks a few things of Chromium's. */
import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { firefox, type Browser, type Locator } from 'playwright-core';

/** The executable, if the tests are to run in Firefox. scripts/test-firefox sets it. */
export const firefoxPath = process.env.WARPGLASS_FIREFOX;

const downloads = join(tmpdir(), `warpglass-firefox-downloads-${process.pid}`);

/** BiDi cannot emulate media, so the theme and the motion are preferences of the whole browser. */
export async function launchFirefox(dark: boolean): Promise<Browser> {
  mkdirSync(downloads, { recursive: true });
  const browser = await firefox.launch({
    channel: 'moz-firefox',
    executablePath: firefoxPath,
    downloadsPath: downloads,
    firefoxUserPrefs: {
      'layout.css.prefers-color-scheme.content-override': dark ? 0 : 1,
      'ui.prefersReducedMotion': 1,
    },
  });
  return browser.on('disconnected', () => rmSync(downloads, { recursive: true, force: true }));
}

/** Playwright is not told of a download that a script starts, so this waits for the file itself. */
export async function downloadedInFirefox(link: Locator): Promise<Buffer> {
  for (const name of readdirSync(downloads)) rmSync(join(downloads, name));
  await link.click();
  let bytes: Buffer = Buffer.alloc(0);
  // Firefox makes an empty file first, and fills a ".part" that then takes its place.
  const read = () => {
    const names = readdirSync(downloads);
    const [name] = names;
    if (name && !names.some((one) => one.endsWith('.part')))
      bytes = readFileSync(join(downloads, name));
    return bytes.length;
  };
  // Benchmarks load this file too, and Vitest refuses to be imported outside a test.
  const { expect } = await import('vitest');
  await expect.poll(read).toBeGreaterThan(0);
  return bytes;
}
