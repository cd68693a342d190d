import { once } from 'node:events';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import type { Key, Member, Project } from '../../src/team/types';
import { withChromium } from './support/fixtures';
import {
  allowFailedRequests,
  confirm,
  enter,
  fillIn,
  follow,
  newTeam,
  press,
  row,
} from './support/team';

const open = withChromium();

async function openSettings(page: Page, tab: string) {
  await follow(page, 'Settings');
  await follow(page, tab);
}

/** With a second user, `guest`, in a browser of their own. */
async function teamOfTwo(role: string) {
  const team = await newTeam(open);
  const link = await team.invite(role);
  const { page: guest } = await open(link);
  await enter(guest, 'guest', 'Make account');
  const roleOfGuest = async () => {
    const { members } = await team.ask<{ members: Member[] }>('GET', 'projects/default/members');
    return members.find(({ name }) => name === 'guest')?.role;
  };
  return { ...team, guest, link, roleOfGuest };
}

test('Quota shows what was set, and saving it unchanged keeps it', async () => {
  const { page, ask } = await newTeam(open);
  await openSettings(page, 'Projects');
  for (const [gib, bytes] of [
    ['0.1', 107374183],
    ['0', 0],
    ['', null],
  ] as const) {
    await press(page, 'Quota');
    await page.getByLabel('GiB').fill(gib);
    await confirm(page, 'Save');
    await press(page, 'Quota');
    await expect.poll(() => page.getByLabel('GiB').inputValue()).toBe(gib);
    await confirm(page, 'Save');
    const { projects } = await ask<{ projects: Project[] }>('GET', 'projects');
    expect(projects[0]?.own_quota_bytes).toBe(bytes);
  }
});

test('removing a member, giving up a project and withdrawing an invitation ask first', async () => {
  const { page, guest, admin, ask, invite, roleOfGuest } = await teamOfTwo('owner');
  await admin('key', 'add', '--user', 'guest');
  const revoked = async () => (await ask<{ keys: Key[] }>('GET', 'keys')).keys[0]?.revoked_ms;

  await openSettings(guest, 'Projects');
  await guest.getByLabel('Role of guest').selectOption('viewer');
  await guest.getByRole('dialog', { name: 'Stop owning default?' }).waitFor();
  await press(guest, 'Close');
  await expect.poll(() => guest.getByLabel('Role of guest').inputValue()).toBe('owner');
  await press(guest, 'Leave');
  await guest.getByRole('dialog', { name: 'Leave default?' }).waitFor();

  await openSettings(page, 'Projects');
  await press(page, 'Remove');
  await page.getByRole('dialog').getByText('revoked for good').waitFor();
  expect([await roleOfGuest(), await revoked()]).toEqual(['owner', null]);
  await confirm(page, 'Remove');
  expect([await roleOfGuest(), await revoked()]).toEqual([undefined, expect.any(Number)]);

  await invite('viewer');
  await follow(page, 'Users');
  await press(page, 'Withdraw');
  await page.getByRole('dialog').waitFor();
  expect(await ask('GET', 'invitations')).toMatchObject({ invitations: [{ role: 'viewer' }] });
  await confirm(page, 'Withdraw');
  await row(page, 'viewer').waitFor({ state: 'detached' });
});

test('adding someone who is a member leaves their role', async () => {
  const team = await teamOfTwo('viewer');
  const { page } = team;
  await openSettings(page, 'Projects');
  await press(page, 'Add member');
  await page.getByRole('dialog').getByRole('textbox').fill('guest');
  await press(page, 'Add');
  await page.getByRole('alert').getByText('already in the project, as viewer').waitFor();
  expect(await team.roleOfGuest()).toBe('viewer');
  allowFailedRequests(team);
});

test('a used invitation says so, and an existing user can accept one', async () => {
  const { guest, link, ask, invite, roleOfGuest } = await teamOfTwo('viewer');
  const { page: stranger } = await open(link);
  await stranger.getByRole('heading', { name: 'This link no longer works' }).waitFor();
  expect(await stranger.getByLabel('Password').count()).toBe(0);

  await ask('DELETE', 'projects/default/members/guest');
  await stranger.goto(await invite('viewer'));
  await press(stranger, 'I have an account');
  await fillIn(stranger, 'guest', 'Log in');
  await press(stranger, 'Join default');
  await stranger.getByRole('heading', { name: 'Traces', exact: true }).waitFor();
  expect(await roleOfGuest()).toBe('viewer');

  await guest.goto(await invite('owner'));
  await press(guest, 'Join default');
  await guest.getByRole('heading', { name: 'Traces', exact: true }).waitFor();
  expect(await roleOfGuest()).toBe('owner');
  await guest.goto(await invite('member'));
  await guest.getByText('already have the role owner in default').waitFor();
});

test('logging out with the server down says that it did not happen', async () => {
  const team = await newTeam(open);
  const { page, server } = team;
  await openSettings(page, 'Account');
  server.child.kill();
  await once(server.child, 'exit');
  await press(page, 'admin');
  await press(page, 'Log out');
  const dialog = page.getByRole('dialog', { name: 'You are still logged in' });
  await dialog.getByText('The server does not answer').waitFor();
  allowFailedRequests(team);
});
