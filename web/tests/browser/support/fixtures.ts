import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Browser, BrowserContextOptions, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { launchChromium, openWatched, type Watched } from './chromium';
import { firefoxPath, launchFirefox } from './firefox';
import { cleanUp } from './warpglass';

/**
 * Call once at the top of a test file. Returns the function that opens pages; a test fails if one
 * of its pages had problems that the test did not take out of the list. The browser is
 * Firefox instead if WARPGLASS_FIREFOX is set.
 */
export function withChromium() {
  let browser: Browser;
  let darkFirefox: Browser | undefined;
  const opened: Watched[] = [];
  beforeAll(async () => {
    browser = await (firefoxPath ? launchFirefox(false) : launchChromium());
  });
  afterEach(async () => {
    const pages = opened.splice(0);
    const problems = pages.flatMap((watched) => watched.problems);
    for (const { page } of pages) await page.close();
    expect(problems).toEqual([]);
  });
  afterAll(async () => {
    await cleanUp();
    await browser.close();
    await darkFirefox?.close();
  });
  return async (url: string, options?: BrowserContextOptions) => {
    const needsDark = firefoxPath && options?.colorScheme === 'dark';
    const chosen = needsDark ? (darkFirefox ??= await launchFirefox(true)) : browser;
    const watched = await openWatched(chosen, url, options);
    opened.push(watched);
    return watched;
  };
}

/** Drags files onto the window and lets go. */
export async function dropFiles(page: Page, paths: string[]) {
  const files = paths.map((path) => ({
    name: basename(path),
    base64: readFileSync(path, 'base64'),
  }));
  await page.evaluate((files) => {
    const dataTransfer = new DataTransfer();
    for (const { name, base64 } of files) {
      dataTransfer.items.add(
        new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name),
      );
    }
    for (const type of ['dragenter', 'dragover', 'drop']) {
      document.body.dispatchEvent(
        new DragEvent(type, { dataTransfer, bubbles: true, cancelable: true }),
      );
    }
  }, files);
}
