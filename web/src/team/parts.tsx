import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { href } from '../app/route';
import { inert } from '../text/names';
import { Button } from '../ui/controls';
import { Dialog } from '../ui/overlays';
import { EmptyState } from '../ui/states';
import { useAction } from '../ui/use_action';

interface FormProps {
  submit: string;
  danger?: boolean;
  /** `value` gives what is in the input with that name. */
  onSubmit: (value: (name: string) => string) => Promise<unknown>;
  children: ComponentChildren;
}

export function Form(props: FormProps) {
  const { run, busy, notice } = useAction();
  return (
    <form
      class="stack team-form"
      onSubmit={(event) => {
        event.preventDefault();
        const data = new FormData(event.currentTarget);
        run(() => props.onSubmit((name) => (data.get(name) as string | null) ?? ''));
      }}
    >
      {props.children}
      {notice}
      <Button type="submit" look={props.danger ? 'danger' : 'primary'} disabled={busy}>
        {props.submit}
      </Button>
    </form>
  );
}

/** Closes once it has been submitted without an error. */
export function FormDialog(props: FormProps & { title: string; onClose: () => void }) {
  return (
    <Dialog title={props.title} onClose={props.onClose}>
      <Form {...props} onSubmit={(value) => props.onSubmit(value).then(props.onClose)} />
    </Dialog>
  );
}

/** A list of words. Without `onChange` it is part of a form. */
export function Choice(props: {
  name: string;
  options: readonly string[];
  /** What the empty value is called, if it can be chosen. */
  none?: string;
  value?: string;
  onChange?: (value: string) => void;
}) {
  const [chosen, setChosen] = useState(props.value);
  const { onChange = setChosen } = props;
  return (
    <select
      name={props.name}
      aria-label={props.name}
      value={props.onChange ? props.value : chosen}
      onChange={(event) => onChange(event.currentTarget.value)}
    >
      {props.none && <option value="">{props.none}</option>}
      {props.options.map((option) => (
        <option key={option}>{option}</option>
      ))}
    </select>
  );
}

/** A heading that begins with # is over numbers. */
export function Rows({ heads, children }: { heads: string[]; children: ComponentChildren }) {
  return (
    <div class="table-scroll">
      <table class="table team-table">
        <thead>
          <tr>
            {heads.map((head, index) => (
              <th key={index} class={head.startsWith('#') ? 'number' : ''}>
                {head.replace(/^#/, '')}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>{children}</tbody>
      </table>
    </div>
  );
}

/** The first of some names, and how many more there are. */
export function Several({ names }: { names: string[] }) {
  return (
    <td class="several" title={names.map(inert).join('\n')}>
      {inert(names[0] ?? '')}
      {names.length > 1 && <span class="faint"> +{names.length - 1}</span>}
    </td>
  );
}

export function NoProject({ to }: { to: string }) {
  return (
    <EmptyState title={`You have no project ${to}`} icon="folder">
      Ask an owner to add you to theirs, or <a href={href('/settings/projects')}>make one</a>.
    </EmptyState>
  );
}
