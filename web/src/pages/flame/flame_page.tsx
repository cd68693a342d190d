import { useMemo, useState } from 'preact/hooks';
import type { Table } from '../../api/types';
import { setQuery, useParam } from '../../app/router';
import { rowsOf } from '../../table/model';
import { formatCount, formatDuration, formatShare } from '../../text/format';
import { clipped, tidyName } from '../../text/names';
import { textMatcher } from '../../text/search';
import { useTrace } from '../../trace/context';
import { FilterBar, useFilters } from '../../trace/filters';
import { ALL_ROWS, Notes, useView, ViewCsv } from '../../trace/view_card';
import { eventColor, shadeOf } from '../../ui/colors';
import { Button, SearchBox, Segmented } from '../../ui/controls';
import { Card, Page } from '../../ui/layout';
import { Tooltip } from '../../ui/overlays';
import { Loaded } from '../../ui/states';
import { ByFunction, CallTree, NoStacks } from './roll_ups';
import {
  boxesOf,
  buildTree,
  framesOf,
  isPython,
  matchingNs,
  nodeAt,
  pathTo,
  type Node,
} from './tree';

const ROW_PIXELS = 21;
const LEAST_WIDTH = 0.001;

function colorOf({ name, isWork, parent }: Node): string {
  if (isWork)
    return eventColor({
      name,
      kind: name.startsWith('Memcpy') ? 'copy' : name.startsWith('Memset') ? 'memset' : 'kernel',
    });
  if (!parent) return shadeOf('call', '');
  return shadeOf(
    isPython(name) ? 'range' : name.startsWith('aten::') ? 'operator' : 'python',
    name,
  );
}

function Flames({ root, matches }: { root: Node; matches: (name: string) => boolean }) {
  const [zoom, setZoom] = useParam('zoom');
  const [hover, setHover] = useState<{ node: Node; x: number; y: number }>();
  const graph = useMemo(() => {
    const boxes = boxesOf(nodeAt(root, zoom ? zoom.split('.').map(Number) : []), LEAST_WIDTH);
    const rows = boxes.reduce((most, box) => Math.max(most, box.depth + 1), 0);
    return (
      <div
        class="flames"
        style={{ height: rows * ROW_PIXELS }}
        onPointerLeave={() => setHover(undefined)}
      >
        {boxes.map(({ node, depth, left, width }, index) => (
          <button
            type="button"
            key={index}
            class={matches(node.name) ? '' : 'dim'}
            tabIndex={width < 0.02 ? -1 : 0}
            style={{
              top: depth * ROW_PIXELS,
              left: `${100 * left}%`,
              width: `${100 * width}%`,
              backgroundColor: colorOf(node),
            }}
            onClick={() => setQuery({ zoom: pathTo(node).join('.') })}
            onPointerMove={(event) => setHover({ node, x: event.clientX, y: event.clientY })}
          >
            {width > 0.015 && clipped(tidyName(node.name))}
          </button>
        ))}
      </div>
    );
  }, [root, zoom, matches]);
  return (
    <div class="flame-scroll" onKeyDown={(event) => event.key === 'Escape' && setZoom('')}>
      {graph}
      {hover && (
        <Tooltip x={hover.x} y={hover.y}>
          <strong>{clipped(tidyName(hover.node.name))}</strong>
          {formatDuration(hover.node.totalNs)}{' '}
          <span class="faint">{formatShare(hover.node.totalNs / root.totalNs)} of all</span>
        </Tooltip>
      )}
    </div>
  );
}

function treeOf(table: Table | null | undefined, ofGpu: boolean, all: boolean): Node {
  const samples = rowsOf(table).map((row) => {
    const frames = framesOf(row.text('stack'), all);
    if (row.text('state') === 'blocked') frames.push('(off the CPU)');
    return { frames, work: ofGpu ? row.text('name') : undefined, ns: row.number('total_ns') ?? 0 };
  });
  return buildTree(samples, ofGpu ? 'All GPU time' : 'All host time');
}

function FlameCard({ ofGpu }: { ofGpu: boolean }) {
  const { rows } = useTrace();
  const all = useParam('frames')[0] === 'all';
  const [zoom, setZoom] = useParam('zoom');
  const [search, setSearch] = useParam('q');
  const view = ofGpu ? 'stacks' : 'cpu';
  const load = useView(view, { limit: ALL_ROWS });
  const root = useMemo(() => treeOf(load.value, ofGpu, all), [load.value, ofGpu, all]);
  const matches = useMemo(() => textMatcher(search), [search]);
  const matched = search.trim() && matchingNs(root, matches);
  const hint =
    matched === ''
      ? load.remark || 'Click a box to zoom'
      : `${formatDuration(matched)} match, ${formatShare(matched / (root.totalNs || 1))}`;
  const actions = (
    <>
      {zoom && (
        <Button look="quiet" icon="fit" onClick={() => setZoom('')}>
          Zoom out
        </Button>
      )}
      {!!rows.stacks && (
        <Button
          look="quiet"
          aria-pressed={all}
          title="Show the native frames under Python’s too"
          onClick={() => setQuery({ frames: !all && 'all', zoom: null })}
        >
          All frames
        </Button>
      )}
      <SearchBox label="Find a function or kernel" value={search} onInput={setSearch} />
      <ViewCsv view={view} query={load.asked} />
    </>
  );
  return (
    <Card
      title={ofGpu ? 'GPU time by what launched it' : 'Host time by call path'}
      hint={hint}
      actions={actions}
      flush
      class="flame-card"
    >
      <Loaded load={load}>
        {(table) =>
          root.totalNs > 0 ? (
            <>
              <Flames root={root} matches={matches} />
              <Notes
                notes={[
                  ...table.notes,
                  ...(table.total === table.rows.length
                    ? []
                    : [`Only the largest ${formatCount(table.rows.length)} call paths are drawn.`]),
                ]}
              />
            </>
          ) : (
            <NoStacks load={load} />
          )
        }
      </Loaded>
    </Card>
  );
}

export function FlamePage() {
  const ofGpu = useParam('of')[0] !== 'cpu';
  const [form, setForm] = useParam('as', 'graph');
  const filters = useFilters().key;
  const Shown = form === 'functions' ? ByFunction : form === 'tree' ? CallTree : FlameCard;
  const actions = (
    <>
      <FilterBar />
      <Segmented
        label="Time of"
        options={[
          ['gpu', 'GPU time'],
          ['cpu', 'Host time'],
        ]}
        value={ofGpu ? 'gpu' : 'cpu'}
        onChange={(of) => setQuery({ of: of === 'cpu' && of, zoom: null })}
      />
      <Segmented
        label="Shown as"
        options={[
          ['graph', 'Graph'],
          ['functions', 'By function'],
          ['tree', 'Tree'],
        ]}
        value={form}
        onChange={setForm}
      />
    </>
  );
  return (
    <Page title="Flame graph" layout="fill" actions={actions}>
      <Shown key={`${ofGpu}${filters}`} ofGpu={ofGpu} />
    </Page>
  );
}
