import { Fragment, type ComponentChildren } from 'preact';
import { useEffect } from 'preact/hooks';
import { crumb } from '../app/crumb';
import { useSignal } from '../app/signal';
import type { Tone } from './controls';
import { Icon, type IconName } from './icon';

export function useTitle(title: string) {
  const name = useSignal(crumb);
  useEffect(() => {
    document.title = [title, name, 'Warpglass'].filter(Boolean).join(' · ');
  }, [title, name]);
}

/** A page scrolls, unless its `layout` is "fill": then its parts share the window's height. */
export function Page(props: {
  title: string;
  subtitle?: ComponentChildren;
  actions?: ComponentChildren;
  layout?: 'narrow' | 'fill';
  children: ComponentChildren;
}) {
  useTitle(props.title);
  return (
    <div class={`page ${props.layout ?? ''}`}>
      <div class="page-body">
        <header class="page-head">
          <div class="grow">
            <h1 class="clip">{props.title}</h1>
            {props.subtitle && <div class="soft clip">{props.subtitle}</div>}
          </div>
          {props.actions}
        </header>
        {props.children}
      </div>
    </div>
  );
}

/** With `flush` the content reaches the edges, as a table should. */
export function Card(props: {
  title?: string;
  hint?: ComponentChildren;
  actions?: ComponentChildren;
  flush?: boolean;
  class?: string;
  children: ComponentChildren;
}) {
  return (
    <section class={`card ${props.class ?? ''}`} aria-label={props.title}>
      {props.title !== undefined && (
        <header>
          <h2 class="clip">{props.title}</h2>
          <span class="grow clip faint">{props.hint}</span>
          {props.actions}
        </header>
      )}
      {props.flush ? props.children : <div class="card-body stack">{props.children}</div>}
    </section>
  );
}

export interface Stat {
  label: string;
  value: ComponentChildren;
  note?: string;
}

export function Stats({ stats }: { stats: Stat[] }) {
  return (
    <dl class="stats">
      {stats.map(({ label, value, note }) => (
        <div class="stat" key={label}>
          <dt>{label}</dt>
          <dd>
            {value}
            {note && (
              <small class="clip" title={note}>
                {note}
              </small>
            )}
          </dd>
        </div>
      ))}
    </dl>
  );
}

export type Fact = [label: string, value: ComponentChildren];

/** Labels beside values. One with no value is left out. */
export function Facts({ facts }: { facts: Fact[] }) {
  return (
    <dl class="facts">
      {facts
        .filter(([, value]) => value != null && value !== '' && value !== false)
        .map(([label, value]) => (
          <Fragment key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export const toneIcons: Record<Tone, IconName> = {
  neutral: 'info',
  info: 'info',
  good: 'check',
  warning: 'warning',
  error: 'error',
};

export function Notice({ tone = 'info', children }: { tone?: Tone; children: ComponentChildren }) {
  return (
    <div class={`notice tone-${tone}`} role={tone === 'error' ? 'alert' : 'note'}>
      <Icon name={toneIcons[tone]} />
      <div class="grow">{children}</div>
    </div>
  );
}
