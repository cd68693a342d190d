import { useState } from 'preact/hooks';
import { send } from '../api/client';
import type { PageProps } from '../app/edition';
import { href } from '../app/route';
import { Field } from '../ui/controls';
import { Card, Notice, Page } from '../ui/layout';
import { NewPassword } from './entrance';
import { KeySettings } from './key_settings';
import { Form } from './parts';
import { ProjectSettings } from './project_settings';
import { session } from './session';
import { UserSettings } from './user_settings';

function AccountSettings() {
  const [changes, setChanges] = useState(0);
  const change = async (value: (name: string) => string) => {
    const body = { old_password: value('old'), password: value('password') };
    await send('POST', 'api/team/password', body);
    setChanges(changes + 1);
  };
  return (
    <Card title="Password" class="password-card">
      {changes > 0 && <Notice tone="good">It is changed, and other sessions have ended.</Notice>}
      <Form key={changes} submit="Change password" onSubmit={change}>
        <Field label="Current password">
          <input name="old" type="password" autocomplete="current-password" required />
        </Field>
        <NewPassword label="New password" />
      </Form>
    </Card>
  );
}

const tabs = [
  { name: 'keys', label: 'API keys', Content: KeySettings },
  { name: 'projects', label: 'Projects', Content: ProjectSettings },
  { name: 'users', label: 'Users', Content: UserSettings, admin: true },
  { name: 'account', label: 'Account', Content: AccountSettings },
];

export function SettingsPage({ params }: PageProps) {
  const shown = tabs.filter((tab) => !tab.admin || session.value?.admin);
  const current = shown.find((tab) => tab.name === params.tab) ?? shown[0];
  return (
    <Page title="Settings" layout="narrow">
      <nav class="tabs settings-tabs" aria-label="Settings">
        {shown.map((tab) => (
          <a
            key={tab.name}
            href={href(`/settings/${tab.name}`)}
            aria-current={tab === current ? 'page' : undefined}
          >
            {tab.label}
          </a>
        ))}
      </nav>
      {current && <current.Content />}
    </Page>
  );
}
