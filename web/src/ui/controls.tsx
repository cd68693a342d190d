import type { ComponentChildren, JSX, Ref } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Icon, type IconName } from './icon';

type ButtonProps = Omit<JSX.IntrinsicElements['button'], 'icon' | 'ref'> & {
  look?: 'primary' | 'danger' | 'quiet';
  icon?: IconName;
};

export function Button({ look, icon, children, ...rest }: ButtonProps) {
  return (
    <button type="button" class={`button ${look ?? ''}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

/** A button with no text: `label` is its tooltip and what a screen reader says. */
export function IconButton({
  icon,
  label,
  ...rest
}: ButtonProps & { icon: IconName; label: string }) {
  return (
    <Button class="button quiet square" icon={icon} title={label} aria-label={label} {...rest} />
  );
}

export function Field(props: { label: string; hint?: string; children: ComponentChildren }) {
  return (
    <label class="field">
      <span>{props.label}</span>
      {props.children}
      {props.hint && <small>{props.hint}</small>}
    </label>
  );
}

export function SearchBox(props: {
  label: string;
  value: string;
  onInput: (value: string) => void;
  onKeyDown?: (event: KeyboardEvent) => void;
  inputRef?: Ref<HTMLInputElement>;
}) {
  return (
    <span class="search">
      <Icon name="search" size={14} />
      <input
        type="search"
        ref={props.inputRef}
        spellcheck={false}
        placeholder={props.label}
        aria-label={props.label}
        value={props.value}
        onInput={(event) => props.onInput(event.currentTarget.value)}
        onKeyDown={props.onKeyDown}
      />
    </span>
  );
}

export function Segmented<Value extends string>(props: {
  label: string;
  options: readonly (readonly [Value, string])[];
  value: Value;
  onChange: (value: Value) => void;
}) {
  return (
    <div class="segmented" role="group" aria-label={props.label}>
      {props.options.map(([value, text]) => (
        <button
          key={value}
          type="button"
          aria-pressed={value === props.value}
          onClick={() => props.onChange(value)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}

export type Tone = 'neutral' | 'info' | 'good' | 'warning' | 'error';

export function Badge({
  tone = 'neutral',
  children,
}: {
  tone?: Tone;
  children: ComponentChildren;
}) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

/** `share` runs from 0 to 1. Without one, the bar shows only that work goes on. */
export function Progress({ share, label }: { share?: number | null; label: string }) {
  const percent = share == null ? undefined : Math.round(100 * share);
  return (
    <div
      class={percent === undefined ? 'progress unknown' : 'progress'}
      role="progressbar"
      aria-label={label}
      aria-valuenow={percent}
    >
      <div style={percent === undefined ? {} : { width: `${percent}%` }} />
    </div>
  );
}

/** The clipboard API exists only on HTTPS and loopback, and a team server may be neither. */
async function copy(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    document.addEventListener(
      'copy',
      (event) => {
        event.clipboardData?.setData('text/plain', text);
        event.preventDefault();
      },
      { once: true },
    );
    return document.execCommand('copy');
  }
}

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  useEffect(() => {
    if (!copied) return;
    const timer = setTimeout(() => setCopied(false), 1500);
    return () => clearTimeout(timer);
  }, [copied]);
  return (
    <IconButton
      icon={copied ? 'check' : 'copy'}
      label={copied ? 'Copied' : label}
      onClick={() => void copy(text).then(setCopied)}
    />
  );
}

/** A line to paste into a shell. */
export function Command({ text }: { text: string }) {
  return (
    <div class="command">
      <code>{text}</code>
      <CopyButton text={text} />
    </div>
  );
}
