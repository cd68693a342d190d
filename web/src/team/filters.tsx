import { useMemo } from 'preact/hooks';
import { useSettled } from '../api/use_load';
import type { Query } from '../app/route';
import { setQuery, useRoute } from '../app/router';
import { SearchBox } from '../ui/controls';

const NAMES = ['name', 'host', 'gpu', 'tag', 'from', 'to'] as const;

/** Local midnight, `days` after a date such as 2030-01-31. */
function midnightMs(day: string | undefined, days: number): number | undefined {
  const date = new Date(`${day}T00:00`);
  return date.setDate(date.getDate() + days) || undefined;
}

/** The search in the URL, as the server takes it, once typing has paused. */
export function useSearch(): Query {
  const { query } = useRoute();
  const settled = useSettled(JSON.stringify(NAMES.map((name) => query.get(name) ?? '')));
  return useMemo(() => {
    const [name, host, gpu, tag, from, to] = JSON.parse(settled) as string[];
    return { name, host, gpu, tag, from_ms: midnightMs(from, 0), to_ms: midnightMs(to, 1) };
  }, [settled]);
}

export function Filters() {
  const { query } = useRoute();
  const change = (name: string, value: string) => setQuery({ [name]: value, offset: null });
  const input = (name: string, label: string, type: 'text' | 'date' = 'text') => (
    <input
      type={type}
      aria-label={label}
      placeholder={label}
      value={query.get(name) ?? ''}
      onInput={(event) => change(name, event.currentTarget.value)}
    />
  );
  return (
    <div class="row team-filters" role="search">
      <SearchBox
        label="Trace name"
        value={query.get('name') ?? ''}
        onInput={(value) => change('name', value)}
      />
      {input('host', 'Host')}
      {input('gpu', 'GPU')}
      {input('tag', 'Tag')}
      {input('from', 'From', 'date')}
      <span class="faint">to</span>
      {input('to', 'To', 'date')}
    </div>
  );
}
