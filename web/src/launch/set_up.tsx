import { useLayoutEffect, useState } from 'preact/hooks';
import { send } from '../api/client';
import { useSignal } from '../app/signal';
import { useWait } from '../app/waiting';
import { inert } from '../text/names';
import { Button, Command } from '../ui/controls';
import { Card, Notice } from '../ui/layout';
import { useAction } from '../ui/use_action';
import { draft, draftBody } from './draft';
import { OptionField } from './fields';
import { LoadDialog, SaveDialog } from './file_dialogs';
import type { Form, FormField, Values } from './types';

const TOPICS: Record<FormField['topic'], string> = {
  command: 'What to run',
  collect: 'What to collect',
  when: 'When to capture',
  file: 'The trace',
};

/** `initial` fills the form when it is first shown. */
export function SetUp(props: {
  form: Form;
  initial: Values;
  going: boolean;
  onStarted: () => void;
}) {
  const { form, initial, going } = props;
  useLayoutEffect(() => draft.set(draft.value ?? initial), [initial]);
  const values = useSignal(draft) ?? initial;
  const [dialog, setDialog] = useState<'load' | 'save'>();
  const [saved, setSaved] = useState<{ values: Values; command: string }>();

  // A complaint is about the settings that it was made for, and goes when others are loaded.
  const { run, busy, error, notice } = useAction();
  useWait(!!busy);
  const [tried, setTried] = useState<Values>();
  const start = (event: Event) => {
    event.preventDefault();
    setTried(values);
    run(() => send('POST', 'api/launch/runs', draftBody()).then(props.onStarted));
  };
  const blamed: string[] = (tried && error?.message.match(/(?<=--)[a-z-]+/g)) ?? [];
  const close = () => setDialog(undefined);

  // Check boxes are lower than the other controls, so they have rows of their own.
  const fieldsOf = (topic: string, flags: boolean) => (
    <div class={`launch-fields of-${topic}`}>
      {form.fields
        .filter((field) => field.topic === topic && (field.kind === 'flag') === flags)
        .map((field) => (
          <OptionField
            key={field.key}
            field={field}
            values={values[field.key] ?? []}
            fallback={field.key === 'folder' ? inert(form.folder) : undefined}
            invalid={blamed.includes(field.key)}
            onChange={(changed) => draft.set({ ...draft.value, [field.key]: changed })}
          />
        ))}
    </div>
  );

  return (
    <>
      <form class="stack" aria-label="Set-up" onSubmit={start}>
        {Object.entries(TOPICS).map(([topic, title]) => (
          <Card key={topic} title={title}>
            {fieldsOf(topic, false)}
            {fieldsOf(topic, true)}
          </Card>
        ))}
        <div class="stack launch-bar">
          {tried && notice}
          {saved?.values === values && (
            <Notice tone="good">
              <p>Saved. To run it in a terminal:</p>
              <Command text={saved.command} />
            </Notice>
          )}
          <div class="row">
            <Button type="submit" look="primary" icon="play" disabled={busy || going}>
              Start
            </Button>
            <span class="grow clip faint">{going && 'One run goes at a time.'}</span>
            <Button icon="folder" onClick={() => setDialog('load')}>
              Load…
            </Button>
            <Button icon="download" onClick={() => setDialog('save')}>
              Save…
            </Button>
          </div>
        </div>
      </form>
      {dialog === 'load' && <LoadDialog onLoaded={() => setTried(undefined)} onClose={close} />}
      {dialog === 'save' && (
        <SaveDialog onSaved={(command) => setSaved({ values, command })} onClose={close} />
      )}
    </>
  );
}
