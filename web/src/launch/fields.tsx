import { sentence } from '../text/names';
import { Field } from '../ui/controls';
import type { FormField } from './types';

const COMMAND_HINT =
  "Quotes work as in a shell, but no shell runs it. For pipes or variables, write sh -c '…'";

/** The control for one option. `fallback` is what an empty one stands for, where the server knows. */
export function OptionField(props: {
  field: FormField;
  values: string[];
  fallback?: string;
  invalid: boolean;
  onChange: (values: string[]) => void;
}) {
  const { field, values, onChange } = props;
  const words = field.key
    .replaceAll('-', ' ')
    .replace(/\b(api|cpu)\b/, (word) => word.toUpperCase());
  const label = sentence(`${words} `).trim();
  const shared = { name: field.key, 'aria-invalid': props.invalid };
  const text = {
    ...shared,
    class: 'mono',
    spellcheck: false,
    autocomplete: 'off',
    placeholder: props.fallback ?? field.value_name,
    value: values.join('\n'),
    onInput: ({ currentTarget: { value } }: { currentTarget: { value: string } }) =>
      onChange(field.kind === 'list' ? value.split('\n') : [value]),
  };
  switch (field.kind) {
    case 'flag':
      return (
        <label class="field flag">
          <span>
            <input
              {...shared}
              type="checkbox"
              checked={values[0] === 'true'}
              onChange={({ currentTarget }) => onChange(currentTarget.checked ? ['true'] : [])}
            />
            {label}
          </span>
          <small>{field.help}</small>
        </label>
      );
    case 'choice':
      return (
        <Field label={label} hint={field.help}>
          <select
            {...shared}
            value={text.value}
            onChange={({ currentTarget }) => onChange([currentTarget.value])}
          >
            <option value="">Not set</option>
            {field.value_name.split('|').map((word) => (
              <option key={word}>{word}</option>
            ))}
          </select>
        </Field>
      );
    case 'command':
      return (
        <Field label={label} hint={COMMAND_HINT}>
          <textarea {...text} rows={2} placeholder="python train.py --steps 100" />
        </Field>
      );
    case 'list':
      return (
        <Field label={label} hint={`${field.help}, one to a line`}>
          <textarea {...text} rows={Math.min(8, Math.max(1, values.length))} />
        </Field>
      );
    case 'text':
      return (
        <Field label={label} hint={field.help}>
          <input {...text} type="text" />
        </Field>
      );
  }
}
