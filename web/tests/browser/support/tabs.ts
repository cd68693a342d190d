/** Going to a page and waiting for it. Benchmarks use this too, so it must not import Vitest. */
import type { Page } from 'playwright-core';

export const tabs = (page: Page) =>
  page.getByRole('navigation', { name: 'Pages of this trace' }).getByRole('link');

/** Waits until nothing has been loading for some frames: one answer may lead to another request. */
export async function settled(page: Page) {
  await tabs(page).or(page.locator('.launch, .launch-key')).first().waitFor();
  // waitForFunction would not do: it takes an async function's promise for a true answer.
  await page.evaluate(async () => {
    for (let calm = 0; calm < 6; calm++) {
      if (document.querySelector('[data-waiting], [aria-busy=true], .refreshing, [data-indexing]'))
        calm = -1;
      await new Promise(requestAnimationFrame);
    }
  });
}

export async function openTab(page: Page, name: string) {
  await tabs(page).filter({ hasText: name }).click();
  await tabs(page).and(page.locator('[aria-current]')).filter({ hasText: name }).waitFor();
  await settled(page);
}
