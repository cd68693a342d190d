import { get, isOffline } from '../../api/client';
import { part } from '../../api/answers';
import type { Query } from '../../app/route';
import { navigate } from '../../app/router';
import { rowsOf, type Row } from '../../table/model';
import { abridged } from '../../timeline/matcher';
import { useTrace } from '../../trace/context';
import { useFilters } from '../../trace/filters';
import { eventHref, searchHref, traceApi } from '../../trace/links';
import { TimelineLink } from '../cells';

/** With a `range`, only the launches in that one; if it is empty, those in none. */
export interface KernelChoice {
  name: string;
  range?: string;
}

export function queryOf({ name, range }: KernelChoice): Query {
  return { name, ...(range ? { in_range: range } : { in_no_range: range === '' }) };
}

function launchHref(id: string, launch: Row | undefined): string | undefined {
  const start = launch?.number('start_ns') ?? null;
  if (!launch || start === null) return undefined;
  return eventHref(id, 'kernel', start, launch.number('end_ns'), {
    name: abridged(launch.text('name')),
    correlation: launch.number('correlation'),
  });
}

export function LaunchLink({ launch }: { launch: Row }) {
  const href = launchHref(useTrace().id, launch);
  return href ? <TimelineLink href={href} /> : null;
}

/** The timeline's search knows no filters, so a click under one asks for a launch that passes. */
export function FirstLaunchLink(choice: KernelChoice) {
  const { id } = useTrace();
  const { filters, key } = useFilters();
  const href = searchHref(id, choice.name);
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    get(`${traceApi(id)}/views/${part('launches')}`, {
      ...filters,
      ...queryOf(choice),
      limit: 1,
    }).then(
      (table) => navigate(launchHref(id, rowsOf(table)[0]) ?? href),
      () => navigate(href),
    );
  };
  const isNarrowed = !isOffline() && (key !== '' || choice.range !== undefined);
  return <TimelineLink href={href} onClick={isNarrowed ? follow : undefined} />;
}
