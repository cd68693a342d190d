import { useState } from 'preact/hooks';
import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { useSignal } from '../app/signal';
import { formatDate } from '../text/format';
import { Badge, Button, Command, Field } from '../ui/controls';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';
import { useAction } from '../ui/use_action';
import { Choice, FormDialog, Rows } from './parts';
import { RoleField } from './project_settings';
import { refreshSession, serverUrl, session, useProjects } from './session';
import type { User } from './types';

function Invitations() {
  const projects = useProjects().value?.map((project) => project.name);
  const invitations = useLoad(async () => (await get('api/team/invitations')).invitations, []);
  const open = useSignal(session)?.open_registration;
  const [adding, setAdding] = useState(false);
  const [withdrawing, setWithdrawing] = useState<number>();
  const [link, setLink] = useState('');
  const { run, notice } = useAction();
  const invite = async (value: (name: string) => string) => {
    const body = { project: value('Project'), role: value('Role') };
    const { invitation } = await send('POST', 'api/team/invitations', body);
    setLink(`${serverUrl()}/#/join/${invitation}`);
    invitations.reload();
  };
  const withdraw = async (id: number) => {
    await send('DELETE', `api/team/invitations/${part(id)}`);
    setLink('');
    invitations.reload();
  };
  const allow = () =>
    send('PATCH', 'api/team/settings', { open_registration: !open }).then(refreshSession);
  return (
    <Card
      flush
      title="Invitations"
      hint="A link works once, within 7 days."
      actions={
        <Button look="primary" icon="plus" disabled={!projects} onClick={() => setAdding(true)}>
          Invite
        </Button>
      }
    >
      <div class="card-body stack">
        {notice}
        {link && <p>Send this link to the one you invite. It is shown only now.</p>}
        {link && <Command text={link} />}
        <label class="row">
          <input type="checkbox" checked={open} onChange={() => run(allow)} />
          Let anyone who can reach this server register without one
        </label>
      </div>
      {!!invitations.value?.length && (
        <Rows heads={['Project', 'Role', 'Expires', '']}>
          {invitations.value.map(({ id, project, role, expires_ms }) => (
            <tr key={id}>
              <td class="name">{project ?? 'None'}</td>
              <td>{project && role}</td>
              <td>{formatDate(expires_ms)}</td>
              <td class="number">
                <Button look="quiet" onClick={() => setWithdrawing(id)}>
                  Withdraw
                </Button>
              </td>
            </tr>
          ))}
        </Rows>
      )}
      {withdrawing !== undefined && (
        <FormDialog
          title="Withdraw this invitation?"
          submit="Withdraw"
          danger
          onSubmit={() => withdraw(withdrawing)}
          onClose={() => setWithdrawing(undefined)}
        >
          <p>Its link stops working for good.</p>
        </FormDialog>
      )}
      {adding && (
        <FormDialog
          title="Invite someone"
          submit="Make link"
          onSubmit={invite}
          onClose={() => setAdding(false)}
        >
          <Field label="Project">
            <Choice name="Project" none="None" options={projects ?? []} value={projects?.[0]} />
          </Field>
          <RoleField />
        </FormDialog>
      )}
    </Card>
  );
}

export function UserSettings() {
  const users = useLoad(async () => (await get('api/team/users')).users, []);
  const { run, notice } = useAction();
  const change = (user: User, changes: Partial<User>) =>
    run(async () => {
      await send('PATCH', `api/team/users/${part(user.name)}`, changes);
      users.reload();
    });
  return (
    <>
      <Invitations />
      <Card flush title="Users" hint="A disabled user’s sessions and keys stop working.">
        {notice && <div class="card-body">{notice}</div>}
        <Loaded load={users}>
          {(all) => (
            <Rows heads={['Name', 'Joined', '']}>
              {all.map((user) => (
                <tr key={user.name}>
                  <td class="name">
                    {user.name} {user.admin && <Badge tone="info">administrator</Badge>}{' '}
                    {user.disabled && <Badge tone="warning">disabled</Badge>}
                  </td>
                  <td>{formatDate(user.created_ms)}</td>
                  <td class="number">
                    {user.name !== session.value?.user && (
                      <>
                        <Button look="quiet" onClick={() => change(user, { admin: !user.admin })}>
                          {user.admin ? 'Make ordinary' : 'Make administrator'}
                        </Button>
                        <Button
                          look="quiet"
                          onClick={() => change(user, { disabled: !user.disabled })}
                        >
                          {user.disabled ? 'Enable' : 'Disable'}
                        </Button>
                      </>
                    )}
                  </td>
                </tr>
              ))}
            </Rows>
          )}
        </Loaded>
      </Card>
    </>
  );
}
