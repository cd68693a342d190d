import type { ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { lastFailure, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { href, matchPath } from '../app/route';
import { navigate, useRoute } from '../app/router';
import { useSignal } from '../app/signal';
import { Button, Field } from '../ui/controls';
import { Logo } from '../ui/icon';
import { Card, Notice, useTitle } from '../ui/layout';
import { Menu } from '../ui/overlays';
import { Loaded } from '../ui/states';
import { Form } from './parts';
import { logOut, refreshSession, session } from './session';
import type { TeamSession } from './types';

export function NewPassword({ label }: { label: string }) {
  return (
    <Field label={label} hint="At least 10 characters.">
      <input name="password" type="password" autocomplete="new-password" required minLength={10} />
    </Field>
  );
}

function Entrance({ team, invitation }: { team: TeamSession; invitation?: string }) {
  const [registering, setRegistering] = useState(false);
  const joining = invitation !== undefined || registering;
  const first = team.needs_administrator;
  const title = !joining ? 'Log in' : first ? 'Make the administrator' : 'Make your account';
  useTitle(title);
  const enter = async (value: (name: string) => string) => {
    const body = { name: value('name').trim(), password: value('password'), invitation };
    await send('POST', joining ? 'api/team/register' : 'api/team/login', body);
    await refreshSession();
    if (invitation !== undefined) navigate(href('/'), { replace: true });
  };
  return (
    <main class="entrance">
      <div class="brand">
        <Logo size={28} /> Warpglass
      </div>
      <Card>
        <h1>{title}</h1>
        {first && !joining && (
          <Notice>
            This server has no administrator yet. Open the link that it printed when it started.
          </Notice>
        )}
        <Form key={title} submit={joining ? 'Make account' : 'Log in'} onSubmit={enter}>
          <Field label="Name" hint={joining ? 'A short name or an e-mail address.' : undefined}>
            <input name="name" autocomplete="username" required autofocus />
          </Field>
          {joining ? (
            <NewPassword label="Password" />
          ) : (
            <Field label="Password">
              <input name="password" type="password" autocomplete="current-password" required />
            </Field>
          )}
        </Form>
      </Card>
      {invitation !== undefined ? (
        <a href={href('/')}>I have an account</a>
      ) : team.open_registration ? (
        <Button look="quiet" onClick={() => setRegistering(!registering)}>
          {registering ? 'I have an account' : 'Register'}
        </Button>
      ) : (
        <p class="faint">For an account or a new password, ask an administrator.</p>
      )}
    </main>
  );
}

/** The URL is left alone, so a link to a trace leads there after the log-in. */
export function Gate({ children }: { children: ComponentChildren }) {
  const load = useLoad(() => refreshSession().then(() => true), []);
  const team = useSignal(session);
  const failure = useSignal(lastFailure);
  useEffect(() => {
    if (failure?.status === 401 && session.value?.user) void refreshSession().catch(() => null);
  }, [failure]);
  const invitation = matchPath('/join/:token', useRoute().path)?.token;
  if (!team) return <Loaded load={load}>{() => null}</Loaded>;
  if (team.user && invitation === undefined) return <>{children}</>;
  return <Entrance team={team} invitation={invitation} />;
}

export function AccountMenu() {
  return (
    <Menu label={useSignal(session)?.user ?? ''} icon="user">
      <a class="button quiet" href={href('/settings/account')}>
        Change password
      </a>
      <Button look="quiet" onClick={() => void logOut()}>
        Log out
      </Button>
    </Menu>
  );
}
