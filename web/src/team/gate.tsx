import { Fragment, type ComponentChildren } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { lastFailure } from '../api/client';
import { toError, useLoad } from '../api/use_load';
import { href, matchPath } from '../app/route';
import { useRoute } from '../app/router';
import { useSignal } from '../app/signal';
import { sentence } from '../text/names';
import { Button } from '../ui/controls';
import { Menu } from '../ui/overlays';
import { Loaded } from '../ui/states';
import { Entrance, Invited } from './entrance';
import { FormDialog } from './parts';
import { logOut, refreshSession, session } from './session';

const refreshQuietly = () => void refreshSession().catch(() => null);

/** The URL is left alone, so a link to a trace leads there after the log-in. */
export function Gate({ children }: { children: ComponentChildren }) {
  const load = useLoad(() => refreshSession().then(() => true), []);
  const team = useSignal(session);
  const failure = useSignal(lastFailure);
  useEffect(() => {
    if (failure?.status === 401 && session.value?.user) refreshQuietly();
  }, [failure]);
  // All tabs share the cookie, so a log-in in another changes this one's user.
  useEffect(() => {
    addEventListener('focus', refreshQuietly);
    return () => removeEventListener('focus', refreshQuietly);
  }, []);
  const invitation = matchPath('/join/:token', useRoute().path)?.token;
  if (!team) return <Loaded load={load}>{() => null}</Loaded>;
  if (invitation !== undefined)
    return <Invited key={invitation} team={team} invitation={invitation} />;
  return team.user ? <Fragment key={team.user}>{children}</Fragment> : <Entrance team={team} />;
}

export function AccountMenu() {
  const [error, setError] = useState<Error>();
  return (
    <>
      <Menu label={useSignal(session)?.user ?? ''} icon="user">
        <a class="button quiet" href={href('/settings/account')}>
          Change password
        </a>
        <Button
          look="quiet"
          onClick={() => void logOut().catch((thrown) => setError(toError(thrown)))}
        >
          Log out
        </Button>
      </Menu>
      {error && (
        <FormDialog
          title="You are still logged in"
          submit="Try again"
          onSubmit={() => logOut()}
          onClose={() => setError(undefined)}
        >
          <p>{sentence(error.message)}</p>
          <p class="soft">
            Only the server can end the session. On a shared computer, clear this site’s cookies.
          </p>
        </FormDialog>
      )}
    </>
  );
}
