import { useState } from 'preact/hooks';
import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { formatBytes } from '../text/format';
import { Button, Field, IconButton } from '../ui/controls';
import { Card } from '../ui/layout';
import { Loaded } from '../ui/states';
import { useAction } from '../ui/use_action';
import { Choice, FormDialog, Rows } from './parts';
import { projectApi, session, useProjects } from './session';
import { roles, type Project } from './types';

const GIB = 2 ** 30;

export function RoleField() {
  return (
    <Field
      label="Role"
      hint="A viewer reads. A member also uploads, renames and deletes. An owner also adds members."
    >
      <Choice name="Role" options={roles} value="member" />
    </Field>
  );
}

function QuotaDialog(props: {
  project: Project;
  onSave: (bytes: number | null) => Promise<unknown>;
  onClose: () => void;
}) {
  const bytes = props.project.own_quota_bytes;
  const shown = bytes === null ? '' : String(Number((bytes / GIB).toPrecision(6)));
  const save = async (gib: string) => {
    if (gib !== shown) await props.onSave(gib ? Math.ceil(Number(gib) * GIB) : null);
  };
  return (
    <FormDialog
      title={`Quota of ${props.project.name}`}
      submit="Save"
      onSubmit={(value) => save(value('gib'))}
      onClose={props.onClose}
    >
      <Field label="GiB" hint="0 is no limit. Leave it empty for the server’s own.">
        <input name="gib" type="number" min="0" max="1000000" step="any" defaultValue={shown} />
      </Field>
    </FormDialog>
  );
}

function RemovalDialog(props: {
  project: string;
  name: string;
  onRemove: () => Promise<unknown>;
  onClose: () => void;
}) {
  const { project, name } = props;
  const leaving = name === session.value?.user;
  return (
    <FormDialog
      title={leaving ? `Leave ${project}?` : `Remove ${name} from ${project}?`}
      submit={leaving ? 'Leave' : 'Remove'}
      danger
      onSubmit={props.onRemove}
      onClose={props.onClose}
    >
      <p>
        {leaving ? 'Your' : 'Their'} API keys for this project are revoked for good, so whatever
        uses them stops uploading. Being added again does not bring them back. The traces stay.
      </p>
    </FormDialog>
  );
}

function ProjectCard({ project, onChange }: { project: Project; onChange: () => void }) {
  const api = projectApi(project.name);
  const members = useLoad(async () => (await get(`${api}/members`)).members, [api]);
  const [dialog, setDialog] = useState<'member' | 'quota' | 'delete'>();
  const [removing, setRemoving] = useState<string>();
  const [ownRole, setOwnRole] = useState<string>();
  const { run, notice } = useAction();
  const owner = project.role === 'owner';
  const reload = () => {
    onChange();
    members.reload();
  };
  const changeMember = (method: 'PUT' | 'DELETE', name: string, body?: object) =>
    send(method, `${api}/members/${part(name)}`, body).then(reload);
  const setRole = (name: string, role: string) => {
    // An administrator stays an owner whatever the list says.
    if (name === session.value?.user && !session.value.admin) setOwnRole(role);
    else run(() => changeMember('PUT', name, { role }));
  };
  const change = (method: 'PATCH' | 'DELETE', body?: object) =>
    send(method, api, body).then(onChange);
  const onClose = () => setDialog(undefined);
  const quota = project.quota_bytes === null ? '' : ` of ${formatBytes(project.quota_bytes)}`;
  return (
    <Card
      flush
      title={project.name}
      hint={`${formatBytes(project.used_bytes)}${quota} used`}
      actions={
        owner && (
          <>
            {session.value?.admin && <Button onClick={() => setDialog('quota')}>Quota</Button>}
            <Button icon="plus" onClick={() => setDialog('member')}>
              Add member
            </Button>
            <IconButton icon="trash" label="Delete project" onClick={() => setDialog('delete')} />
          </>
        )
      }
    >
      {notice && <div class="card-body">{notice}</div>}
      <Rows heads={['Member', 'Role', '']}>
        {members.value?.map(({ name, role }) => (
          <tr key={name}>
            <td class="name">{name}</td>
            <td>
              {owner ? (
                <Choice
                  name={`Role of ${name}`}
                  options={roles}
                  value={role}
                  onChange={(to) => setRole(name, to)}
                />
              ) : (
                role
              )}
            </td>
            <td class="number">
              {(owner || name === session.value?.user) && (
                <Button look="quiet" onClick={() => setRemoving(name)}>
                  {name === session.value?.user ? 'Leave' : 'Remove'}
                </Button>
              )}
            </td>
          </tr>
        ))}
      </Rows>
      {dialog === 'member' && (
        <FormDialog
          title={`Add a member to ${project.name}`}
          submit="Add"
          onSubmit={(value) =>
            send('POST', `${api}/members`, {
              name: value('name').trim(),
              role: value('Role'),
            }).then(reload)
          }
          onClose={onClose}
        >
          <Field label="User" hint="Someone who has an account here.">
            <input name="name" required />
          </Field>
          <RoleField />
        </FormDialog>
      )}
      {removing && (
        <RemovalDialog
          project={project.name}
          name={removing}
          onRemove={() => changeMember('DELETE', removing)}
          onClose={() => setRemoving(undefined)}
        />
      )}
      {ownRole && (
        <FormDialog
          title={`Stop owning ${project.name}?`}
          submit={`Become a ${ownRole}`}
          danger
          onSubmit={() => changeMember('PUT', session.value?.user ?? '', { role: ownRole })}
          onClose={() => setOwnRole(undefined)}
        >
          <p>Only another owner or an administrator can make you an owner again.</p>
        </FormDialog>
      )}
      {dialog === 'quota' && (
        <QuotaDialog
          project={project}
          onSave={(quota_bytes) => change('PATCH', { quota_bytes })}
          onClose={onClose}
        />
      )}
      {dialog === 'delete' && (
        <FormDialog
          title={`Delete ${project.name}?`}
          submit="Delete project"
          danger
          onSubmit={() => change('DELETE')}
          onClose={onClose}
        >
          <p>Its traces and keys go with it. This cannot be undone.</p>
          <Field label="Type its name to confirm">
            <input required pattern={project.name} autocomplete="off" />
          </Field>
        </FormDialog>
      )}
    </Card>
  );
}

export function ProjectSettings() {
  const projects = useProjects();
  const [adding, setAdding] = useState(false);
  const add = (value: (name: string) => string) =>
    send('POST', 'api/team/projects', { name: value('name') }).then(projects.reload);
  const days = (session.value?.retention_ms ?? 0) / 86_400_000;
  return (
    <>
      <div class="row">
        <p class="grow soft">
          Only a project’s members and the administrators see its traces.
          {days > 0 &&
            ` Traces are deleted ${Number(days.toPrecision(3))} days after their upload.`}
        </p>
        <Button look="primary" icon="plus" onClick={() => setAdding(true)}>
          New project
        </Button>
      </div>
      <Loaded load={projects}>
        {(all) =>
          all.map((one) => <ProjectCard key={one.name} project={one} onChange={projects.reload} />)
        }
      </Loaded>
      {adding && (
        <FormDialog
          title="New project"
          submit="Make project"
          onSubmit={add}
          onClose={() => setAdding(false)}
        >
          <Field label="Name" hint="Small letters, digits, - and _. It cannot be changed later.">
            <input name="name" required />
          </Field>
        </FormDialog>
      )}
    </>
  );
}
