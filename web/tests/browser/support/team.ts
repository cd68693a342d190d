/** A team server, and what its users do, in the words that the tests use. */
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import type { Watched } from './chromium';
import { startWarpglass, temporaryFolder, warpglass } from './warpglass';

export const PASSWORD = 'a long password';

export const press = (page: Page, name: string) =>
  page.getByRole('button', { name, exact: true }).click();
export const follow = (page: Page, name: string) =>
  page.getByRole('link', { name, exact: true }).first().click();
export const row = (page: Page, text: string) => page.getByRole('row').filter({ hasText: text });

/** Presses the open dialog's button, and waits until that has worked. */
export async function confirm(page: Page, name: string) {
  await page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
}

export async function fillIn(page: Page, name: string, button: string) {
  await page.getByLabel('Name').fill(name);
  await page.getByLabel('Password').fill(PASSWORD);
  await press(page, button);
}

export async function enter(page: Page, name: string, button: string) {
  await fillIn(page, name, button);
  await page.getByRole('button', { name, exact: true }).waitFor();
}

/** Chromium logs each request that fails. This takes those off the list, for a test that wants them. */
export function allowFailedRequests({ problems }: Watched) {
  const others = problems.filter((problem) => !problem.includes('Failed to load resource'));
  problems.splice(0, problems.length, ...others);
}

/** A new server, and its first administrator in a browser. */
export async function newTeam(open: (url: string) => Promise<Watched>) {
  const folder = temporaryFolder();
  const data = ['--data', join(folder, 'data')];
  const server = startWarpglass([
    'serve',
    ...data,
    '--listen',
    '127.0.0.1:0',
    '--request-log',
    'off',
  ]);
  const [link, url = ''] = await server.printed(/(http:\S+)\/#\/join\/\w+(?=\s)/);
  const watched = await open(link);
  await enter(watched.page, 'admin', 'Make account');
  const admin = async (...words: string[]) =>
    (await warpglass(['serve', ...words, ...data])).stdout.trim();

  /** Asks the server with the page's session, but behind its back, as a colleague would. */
  async function ask<Answer>(method: string, path: string, data?: object) {
    const response = await watched.page.request.fetch(`${url}/api/team/${path}`, { method, data });
    expect(response.ok(), `${method} ${path}`).toBe(true);
    return (await response.json()) as Answer;
  }
  /** The link of an invitation to the project `default`. */
  async function invite(role: string) {
    const body = { project: 'default', role };
    const { invitation } = await ask<{ invitation: string }>('POST', 'invitations', body);
    return `${url}/#/join/${invitation}`;
  }
  /** Gives the traces' ids. */
  async function upload(...words: string[]) {
    const key = await admin('key', 'add', '--user', 'admin');
    const { stdout } = await warpglass(['upload', '--url', url, ...words], {
      WARPGLASS_API_KEY: key,
      no_proxy: '*',
    });
    return stdout.match(/\w+$/gm) ?? [];
  }
  return { ...watched, folder, url, server, admin, ask, invite, upload };
}
