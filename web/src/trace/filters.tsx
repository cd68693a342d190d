import { part } from '../api/answers';
import { isOffline } from '../api/client';
import type { Query } from '../app/route';
import { setQuery, useRoute } from '../app/router';
import { rowsOf, type Row } from '../table/model';
import { formatDuration } from '../text/format';
import { inert } from '../text/names';
import { Icon } from '../ui/icon';
import { useAnswer, useTrace } from './context';

/** Each parameter, with the kind of filter that the API counts it as. */
const kinds = {
  from_ns: 'time',
  to_ns: 'time',
  process: 'process',
  device: 'device',
  range: 'range',
};

export function filtersIn(query: URLSearchParams): Query {
  return Object.fromEntries(Object.keys(kinds).map((name) => [name, query.get(name)]));
}

/** The page's filters that are of the `accepted` kinds, and a remark on any others. */
export function useFilters(accepted: string[] = Object.values(kinds)): {
  filters: Query;
  remark: string;
} {
  const { query } = useRoute();
  const given = Object.entries(kinds).filter(([name]) => query.has(name));
  const ignored = new Set(given.map(([, kind]) => kind).filter((kind) => !accepted.includes(kind)));
  return {
    filters: Object.fromEntries(
      given.filter(([, kind]) => !ignored.has(kind)).map(([name]) => [name, query.get(name)]),
    ),
    remark: ignored.size > 0 ? `Not filtered by ${[...ignored].join(' or ')}` : '',
  };
}

function Chip({ text, onClear }: { text: string; onClear: () => void }) {
  return (
    <button
      type="button"
      class="button chip"
      aria-pressed
      title="Remove this filter"
      onClick={onClear}
    >
      <span class="clip">{text}</span>
      <Icon name="close" size={12} />
    </button>
  );
}

function Choice(props: {
  name: 'device' | 'process';
  view: 'devices' | 'processes';
  label: (row: Row) => string;
}) {
  const { name, view, label } = props;
  const chosen = useRoute().query.get(name) ?? '';
  const several = (useTrace().rows[view] ?? 0) > 1;
  const rows = rowsOf(useAnswer(`views/${part(view)}`, several ? {} : null).value);
  if (rows.length < 2 && !chosen) return null;
  return (
    <select
      aria-label={`Filter by ${name}`}
      value={chosen}
      onChange={(event) => setQuery({ [name]: event.currentTarget.value })}
    >
      <option value="">All {view}</option>
      {rows.map((row) => (
        <option key={row.text(name)} value={row.text(name)}>
          {label(row)}
        </option>
      ))}
    </select>
  );
}

const processLabel = (row: Row) =>
  row.cell('rank') === null
    ? `${row.shown('name')} (pid ${row.shown('pid')})`
    : `Rank ${row.shown('rank')}`;

export function FilterBar() {
  const { query } = useRoute();
  const { duration_ns } = useTrace();
  if (isOffline()) return null;
  const [from, to, range] = [query.get('from_ns'), query.get('to_ns'), query.get('range')];
  const length = Number(to ?? duration_ns) - Number(from);
  return (
    <>
      {(from ?? to) && (
        <Chip
          text={`${formatDuration(length)} from ${formatDuration(Number(from))}`}
          onClear={() => setQuery({ from_ns: null, to_ns: null })}
        />
      )}
      {range && <Chip text={`Inside ${inert(range)}`} onClear={() => setQuery({ range: null })} />}
      <Choice name="process" view="processes" label={processLabel} />
      <Choice
        name="device"
        view="devices"
        label={(row) => `GPU ${row.shown('device')}: ${row.shown('name')}`}
      />
    </>
  );
}
