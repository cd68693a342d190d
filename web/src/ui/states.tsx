import type { ComponentChildren } from 'preact';
import { useErrorBoundary } from 'preact/hooks';
import { isOffline } from '../api/client';
import type { Load } from '../api/use_load';
import { Button, Command, Progress, type Tone } from './controls';
import { Icon, type IconName } from './icon';
import { Prose } from './prose';

/** Says what is missing and, with `command`, how to get it. */
export function EmptyState(props: {
  title: string;
  icon?: IconName;
  tone?: Tone;
  command?: string;
  action?: ComponentChildren;
  children?: ComponentChildren;
}) {
  return (
    <div class={`state tone-${props.tone ?? 'neutral'}`}>
      <div class="state-icon">
        <Icon name={props.icon ?? 'table'} size={22} />
      </div>
      <h2>{props.title}</h2>
      {props.children && <p>{props.children}</p>}
      {props.command && <Command text={props.command} />}
      {props.action}
    </div>
  );
}

export function ErrorState({ error, retry }: { error: Error; retry?: () => void }) {
  return (
    <EmptyState
      title="This could not be shown"
      icon="error"
      tone="error"
      action={retry && <Button onClick={retry}>Try again</Button>}
    >
      <span role="alert">
        <Prose text={error.message} />
      </span>
    </EmptyState>
  );
}

export function Loading({ label = 'Loading', share }: { label?: string; share?: number | null }) {
  return (
    <div class="state loading" aria-busy="true">
      <Progress label={label} share={share} />
      <p>{label}…</p>
    </div>
  );
}

/** Shows the value of a `useLoad`, or the wait for it, or why it failed. */
export function Loaded<Value>(props: {
  load: Load<Value | null>;
  label?: string;
  share?: number | null;
  children: (value: Value) => ComponentChildren;
}) {
  const { value, error, reload } = props.load;
  if (error && isOffline()) {
    return (
      <EmptyState title="This is not in the exported file" icon="file">
        <Prose text={error.message} />
      </EmptyState>
    );
  }
  if (error) return <ErrorState error={error} retry={reload} />;
  if (value == null) return <Loading label={props.label} share={props.share} />;
  return <>{props.children(value)}</>;
}

/** A page that fails takes nothing else with it. */
export function Contained({ children }: { children: ComponentChildren }) {
  const [error, reset] = useErrorBoundary((thrown) => console.error(thrown)) as [
    unknown,
    () => void,
  ];
  return error instanceof Error ? <ErrorState error={error} retry={reset} /> : <>{children}</>;
}
