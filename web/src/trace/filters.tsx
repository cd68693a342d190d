import { part } from '../api/answers';
import { isOffline } from '../api/client';
import { queryString, type Query } from '../app/route';
import { setQuery, useRoute } from '../app/router';
import { rowsOf, type Row } from '../table/model';
import { formatDuration } from '../text/format';
import { inert } from '../text/names';
import { Button } from '../ui/controls';
import { Icon } from '../ui/icon';
import { EmptyState } from '../ui/states';
import { useAnswer, useTrace } from './context';
import { filterKinds, filtersOf, NO_FILTERS, type FilterName } from './filter_query';

/**
 * The page's filters that are of the `accepted` kinds, and a remark on any others. `key` is empty
 * if there are none, and differs whenever they do.
 */
export function useFilters(accepted: string[] = Object.values(filterKinds)): {
  filters: Query;
  key: string;
  remark: string;
} {
  const given = Object.entries(filtersOf(useRoute())) as [FilterName, string][];
  const ignored = new Set(
    given.map(([name]) => filterKinds[name]).filter((kind) => !accepted.includes(kind)),
  );
  const filters = Object.fromEntries(given.filter(([name]) => !ignored.has(filterKinds[name])));
  return {
    filters,
    key: queryString(filters),
    remark: ignored.size > 0 ? `Not filtered by ${[...ignored].join(' or ')}` : '',
  };
}

/** For a page that the filters leave empty, which must not say that nothing was recorded. */
export function NothingPasses({ what }: { what: string }) {
  return (
    <EmptyState
      title={`No ${what} pass the filters`}
      icon="search"
      action={<Button onClick={() => setQuery(NO_FILTERS)}>Remove the filters</Button>}
    />
  );
}

function Chip({ text, clears }: { text: string; clears: FilterName[] }) {
  return (
    <button
      type="button"
      class="button chip"
      aria-pressed
      title="Remove this filter"
      onClick={() => setQuery(Object.fromEntries(clears.map((name) => [name, null])))}
    >
      <span class="clip">{text}</span>
      <Icon name="close" size={12} />
    </button>
  );
}

interface Option {
  name: FilterName;
  value: string;
  label: string;
}

/** A list to choose from. A link may hold a filter that is not in it, which then gets a chip. */
function Choice(props: {
  kind: 'device' | 'process';
  view: 'devices' | 'processes';
  names: FilterName[];
  option: (row: Row, all: Row[]) => Option;
}) {
  const { kind, view, names } = props;
  const filters = filtersOf(useRoute());
  const several = (useTrace().rows[view] ?? 0) > 1;
  const load = useAnswer(`views/${part(view)}`, several ? { limit: 100_000 } : null);
  const rows = rowsOf(load.value);
  const options = rows.length > 1 ? rows.map((row) => props.option(row, rows)) : [];
  const chosen = options.find(({ name, value }) => filters[name] === value);
  const others = names.filter((name) => filters[name] && name !== chosen?.name);
  const choose = (option: Option | undefined) =>
    setQuery(
      Object.fromEntries(names.map((name) => [name, name === option?.name ? option.value : null])),
    );
  return (
    <>
      {others.map((name) => (
        <Chip key={name} text={`${nouns[name]} ${inert(filters[name] ?? '')}`} clears={[name]} />
      ))}
      {options.length > 0 && (
        <select
          aria-label={`Filter by ${kind}`}
          value={chosen?.label ?? ''}
          onChange={(event) => choose(options[event.currentTarget.selectedIndex - 1])}
        >
          <option value="">{others.length > 0 ? 'Choose another' : `All ${view}`}</option>
          {options.map(({ label }) => (
            <option key={label} value={label}>
              {label}
            </option>
          ))}
        </select>
      )}
    </>
  );
}

const nouns: Partial<Record<FilterName, string>> = {
  process: 'Process',
  pid: 'pid',
  rank: 'Rank',
  device: 'GPU',
  stream: 'Stream',
  range: 'Inside',
  in_range: 'Inside',
};

/** A rank means the same in another run, where a process's number may not. */
function processOption(row: Row, all: Row[]): Option {
  const rank = row.text('rank');
  if (rank && all.every((other) => other === row || other.text('rank') !== rank))
    return { name: 'rank', value: rank, label: `Rank ${rank}` };
  const facts = [rank && `rank ${rank}`, row.text('pid') && `pid ${row.text('pid')}`];
  const label = `Process ${row.text('process')}: ${row.shown('name')}`.replace(/: $/, '');
  const known = facts.filter(Boolean).join(', ');
  return { name: 'process', value: row.text('process'), label: label + (known && ` (${known})`) };
}

function deviceOption(row: Row): Option {
  const [number, ranks, name] = [row.text('device'), row.text('ranks'), row.shown('name')];
  const users = ranks && ` (${ranks.includes(',') ? 'ranks' : 'rank'} ${ranks})`;
  return { name: 'device', value: number, label: `GPU ${number}${users}${name && `: ${name}`}` };
}

export function FilterBar() {
  const filters = filtersOf(useRoute());
  const { duration_ns } = useTrace();
  if (isOffline()) return null;
  const from = Number(filters.from_ns ?? 0);
  const length = Number(filters.to_ns ?? duration_ns) - from;
  return (
    <>
      {(filters.from_ns ?? filters.to_ns) && (
        <Chip
          text={`${formatDuration(length)} from ${formatDuration(from)}`}
          clears={['from_ns', 'to_ns']}
        />
      )}
      {(['range', 'in_range', 'stream'] as const).map(
        (name) =>
          filters[name] && (
            <Chip key={name} text={`${nouns[name]} ${inert(filters[name])}`} clears={[name]} />
          ),
      )}
      <Choice
        kind="process"
        view="processes"
        names={['process', 'pid', 'rank']}
        option={processOption}
      />
      <Choice kind="device" view="devices" names={['device']} option={deviceOption} />
    </>
  );
}
