/** The pages for someone who is not logged in, or who has followed an invitation. */
import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { send } from '../api/client';
import { useLoad } from '../api/use_load';
import { href } from '../app/route';
import { navigate } from '../app/router';
import { Button, Field } from '../ui/controls';
import { Logo } from '../ui/icon';
import { Card, Notice, useTitle } from '../ui/layout';
import { Loaded } from '../ui/states';
import { useAction } from '../ui/use_action';
import { Form } from './parts';
import { logOut, refreshSession, useProjects } from './session';
import { roles, type Offer, type TeamSession } from './types';

export function NewPassword({ label }: { label: string }) {
  return (
    <Field label={label} hint="At least 10 characters.">
      <input name="password" type="password" autocomplete="new-password" required minLength={10} />
    </Field>
  );
}

function Doorway(props: { title: string; below: ComponentChildren; children: ComponentChildren }) {
  useTitle(props.title);
  return (
    <main class="entrance">
      <div class="brand">
        <Logo size={28} /> Warpglass
      </div>
      <Card>
        <h1>{props.title}</h1>
        {props.children}
      </Card>
      {props.below}
    </main>
  );
}

const goHome = (project?: string) => navigate(href('/', { project }), { replace: true });

export function Entrance({ team, invitation }: { team: TeamSession; invitation?: string }) {
  const invited = invitation !== undefined;
  const [joining, setJoining] = useState(invited);
  const first = team.needs_administrator;
  const title = !joining ? 'Log in' : first ? 'Make the administrator' : 'Make your account';
  const enter = async (value: (name: string) => string) => {
    const body = { name: value('name').trim(), password: value('password'), invitation };
    await send('POST', joining ? 'api/team/register' : 'api/team/login', body);
    // After a log-in the invitation is still to be accepted.
    await refreshSession();
    if (invited && joining) goHome();
  };
  const below =
    invited || team.open_registration ? (
      <Button look="quiet" onClick={() => setJoining(!joining)}>
        {joining ? 'I have an account' : 'Register'}
      </Button>
    ) : (
      <p class="faint">For an account or a new password, ask an administrator.</p>
    );
  return (
    <Doorway title={title} below={below}>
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
    </Doorway>
  );
}

/** For someone who is logged in. */
function Acceptance(props: { user: string; invitation: string; offer: Offer }) {
  const { user, invitation } = props;
  const { project, role = 'viewer' } = props.offer;
  const projects = useProjects();
  const { run, notice } = useAction();
  const held = projects.value?.find(({ name }) => name === project)?.role;
  const gains = project && (!held || roles.indexOf(held) < roles.indexOf(role));
  const accept = () => send('POST', 'api/team/join', { invitation }).then(() => goHome(project));
  const below = (
    <>
      <a href={href('/')}>Go to the traces</a>
      <Button look="quiet" onClick={() => run(() => logOut(location.hash))}>
        Log out, to use it for another account
      </Button>
    </>
  );
  return (
    <Doorway title="Invitation" below={below}>
      <Loaded load={projects}>
        {() =>
          gains ? (
            <Form submit={`Join ${project}`} onSubmit={accept}>
              <p class="wrap">
                You are logged in as {user}. This link gives you the role {role} in {project}.
              </p>
            </Form>
          ) : (
            <p class="wrap">
              You are logged in as {user}, and already have{' '}
              {held ? `the role ${held} in ${project}` : 'the account that this link would make'}.
              The link has not been used up.
            </p>
          )
        }
      </Loaded>
      {notice}
    </Doorway>
  );
}

export function Invited({ team, invitation }: { team: TeamSession; invitation: string }) {
  const load = useLoad(() => send('POST', 'api/team/invitation', { invitation }), [invitation]);
  const offer = load.value;
  if (!offer) return <Loaded load={load}>{() => null}</Loaded>;
  if (!offer.usable) {
    const below = <a href={href('/')}>{team.user ? 'Go to the traces' : 'Log in'}</a>;
    return (
      <Doorway title="This link no longer works" below={below}>
        <p>It was used, was withdrawn or has expired. Ask an administrator for a new one.</p>
      </Doorway>
    );
  }
  if (team.user) return <Acceptance user={team.user} invitation={invitation} offer={offer} />;
  return <Entrance team={team} invitation={invitation} />;
}
