import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { ApiError, get, send } from '../api/client';
import { useLoad } from '../api/use_load';
import { inert } from '../text/names';
import { Button, Field } from '../ui/controls';
import { Notice } from '../ui/layout';
import { Dialog } from '../ui/overlays';
import { useAction } from '../ui/use_action';
import { draft, draftBody, draftFile } from './draft';

/** Asks for a path on the server's machine, and closes once `onSubmit` has succeeded with it. */
function PathDialog(props: {
  title: string;
  submit: (path: string) => string;
  /** False leaves the dialog open. */
  onSubmit: (path: string) => Promise<boolean>;
  onClose: () => void;
  note?: (path: string) => ComponentChildren;
}) {
  const form = useLoad(() => get('api/launch'), []).value;
  const [path, setPath] = useState(draftFile.value || 'run.toml');
  const { run, busy, notice } = useAction();
  const submit = async () => {
    if (!(await props.onSubmit(path))) return;
    draftFile.set(path);
    props.onClose();
  };
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <form
        class="stack"
        onSubmit={(event) => {
          event.preventDefault();
          run(submit);
        }}
      >
        <Field label="File" hint={`A relative path starts in ${inert(form?.folder ?? '…')}`}>
          <input
            type="text"
            class="mono"
            list="settings-files"
            spellcheck={false}
            required
            value={path}
            onInput={({ currentTarget }) => setPath(currentTarget.value)}
          />
        </Field>
        <datalist id="settings-files">
          {form?.files.map((name) => (
            <option key={name} value={name} />
          ))}
        </datalist>
        {notice ?? props.note?.(path)}
        <Button type="submit" look="primary" disabled={busy}>
          {props.submit(path)}
        </Button>
      </form>
    </Dialog>
  );
}

export function LoadDialog(props: { onLoaded: () => void; onClose: () => void }) {
  const load = async (path: string) => {
    draft.set((await get('api/launch/settings', { path })).values);
    props.onLoaded();
    return true;
  };
  return (
    <PathDialog
      title="Load a set-up"
      submit={() => 'Load'}
      onSubmit={load}
      onClose={props.onClose}
    />
  );
}

export function SaveDialog(props: { onSaved: (command: string) => void; onClose: () => void }) {
  // The path that the user has been warned of.
  const [taken, setTaken] = useState<string>();
  const save = async (path: string) => {
    try {
      const query = { path, replace: path === taken };
      props.onSaved((await send('PUT', 'api/launch/settings', draftBody(), query)).command);
      return true;
    } catch (thrown) {
      if (!(thrown instanceof ApiError && thrown.status === 409)) throw thrown;
      setTaken(path);
      return false;
    }
  };
  const note = (path: string) =>
    path === taken ? (
      <Notice tone="warning">
        That file exists. If you replace it, its settings and comments are lost.
      </Notice>
    ) : (
      <p class="soft">
        The file holds the command and its variables as you typed them, so only you may read it.
      </p>
    );
  return (
    <PathDialog
      title="Save this set-up"
      submit={(path) => (path === taken ? 'Replace' : 'Save')}
      note={note}
      onSubmit={save}
      onClose={props.onClose}
    />
  );
}
