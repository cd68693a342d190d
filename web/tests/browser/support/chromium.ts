import { accessSync, constants } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import { firefoxPath } from './firefox';

export function findChromium(): string {
  if (process.env.WARPGLASS_CHROMIUM) return process.env.WARPGLASS_CHROMIUM;
  for (const name of ['chromium', 'chromium-browser', 'google-chrome']) {
    for (const folder of (process.env.PATH ?? '').split(delimiter)) {
      try {
        accessSync(join(folder, name), constants.X_OK);
        return join(folder, name);
      } catch {
        continue;
      }
    }
  }
  throw new Error('Chromium is not on PATH. Install it, or name it in WARPGLASS_CHROMIUM.');
}

export function launchChromium(): Promise<Browser> {
  return chromium.launch({
    executablePath: findChromium(),
    args: ['--disable-gpu', '--disable-quic'],
  });
}

export interface Watched {
  page: Page;
  /** Console errors, uncaught exceptions, dialogs and requests to any other host. */
  problems: string[];
}

/** A page in a profile of its own, at `url`. */
export async function openWatched(
  browser: Browser,
  url: string,
  options: BrowserContextOptions = {},
): Promise<Watched> {
  const page = await browser.newPage({
    viewport: { width: 1280, height: 800 },
    reducedMotion: 'reduce',
    ...options,
  });
  page.setDefaultTimeout(60_000);
  const problems: string[] = [];
  page.on('console', (message) => {
    if (message.type() === 'error') problems.push(`console: ${message.text()}`);
  });
  if (firefoxPath) {
    // Chromium puts a refused request in the console by itself.
    page.on('response', (response) => {
      if (response.status() >= 400)
        problems.push(`console: Failed to load resource: status of ${response.status()}`);
    });
  }
  page.on('pageerror', (error) => problems.push(`exception: ${error.message}`));
  page.on('dialog', (dialog) => {
    problems.push(`dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  page.on('request', (request) => {
    const { protocol, host } = new URL(request.url());
    if (protocol !== 'data:' && protocol !== 'blob:' && host !== new URL(url).host) {
      problems.push(`request: ${request.url()}`);
    }
  });
  await page.goto(url);
  return { page, problems };
}
