import { useState } from 'preact/hooks';
import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { formatDate } from '../text/format';
import { inert } from '../text/names';
import { Badge, Button, Command, Field } from '../ui/controls';
import { Card, Notice } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';
import { Choice, FormDialog, NoProject, Rows } from './parts';
import { serverUrl, useProjects } from './session';
import type { Key } from './types';

function KeyRow({ item, onRevoke }: { item: Key; onRevoke: () => void }) {
  return (
    <tr class={item.revoked_ms ? 'faint' : ''}>
      <td class="name">{inert(item.name)}</td>
      <td class="mono">{item.hint}…</td>
      <td>{item.project ?? 'metrics only'}</td>
      <td>{item.user}</td>
      <td>{formatDate(item.created_ms)}</td>
      <td>{item.used_ms ? formatDate(item.used_ms) : 'never'}</td>
      <td class="number">
        {item.revoked_ms ? (
          <Badge>revoked</Badge>
        ) : (
          <Button look="danger" onClick={onRevoke}>
            Revoke
          </Button>
        )}
      </td>
    </tr>
  );
}

export function KeySettings() {
  const projects = useProjects().value?.map((project) => project.name);
  const keys = useLoad(async () => (await get('api/team/keys')).keys, []);
  const [adding, setAdding] = useState(false);
  const [revoking, setRevoking] = useState<Key>();
  const [made, setMade] = useState<{ id: number; key: string }>();
  const add = async (value: (name: string) => string) => {
    setMade(
      await send('POST', 'api/team/keys', { name: value('name'), project: value('Project') }),
    );
    keys.reload();
  };
  if (projects?.length === 0) return <NoProject to="to make a key for" />;
  return (
    <>
      {made && (
        <Card title="Your new key">
          <Notice tone="warning">Copy it now. The server keeps only its hash.</Notice>
          <Command text={`export WARPGLASS_URL=${serverUrl()} WARPGLASS_API_KEY=${made.key}`} />
          <Command text="warpglass trace --upload -- python train.py" />
        </Card>
      )}
      <Card
        flush
        title="API keys"
        hint="A key reaches the traces of one project, and nothing else."
        actions={
          <Button look="primary" icon="plus" disabled={!projects} onClick={() => setAdding(true)}>
            New key
          </Button>
        }
      >
        <Loaded load={keys}>
          {(all) =>
            all.length === 0 ? (
              <EmptyState title="No keys yet" icon="key">
                Make one for each machine or pipeline, so that you can revoke it alone.
              </EmptyState>
            ) : (
              <Rows heads={['Name', 'Key', 'Project', 'User', 'Made', 'Last used', '']}>
                {all.map((item) => (
                  <KeyRow key={item.id} item={item} onRevoke={() => setRevoking(item)} />
                ))}
              </Rows>
            )
          }
        </Loaded>
      </Card>
      {adding && (
        <FormDialog
          title="New API key"
          submit="Make key"
          onSubmit={add}
          onClose={() => setAdding(false)}
        >
          <Field label="Name" hint="What it is for, such as a cluster or a CI job.">
            <input name="name" required />
          </Field>
          <Field label="Project">
            <Choice name="Project" options={projects ?? []} value={projects?.[0]} />
          </Field>
        </FormDialog>
      )}
      {revoking && (
        <FormDialog
          title="Revoke this key?"
          submit="Revoke"
          danger
          onSubmit={async () => {
            await send('DELETE', `api/team/keys/${part(revoking.id)}`);
            if (made?.id === revoking.id) setMade(undefined);
            keys.reload();
          }}
          onClose={() => setRevoking(undefined)}
        >
          <p class="wrap">Whatever uses “{inert(revoking.name)}” stops working at once.</p>
        </FormDialog>
      )}
    </>
  );
}
