import { useLayoutEffect, useRef } from 'preact/hooks';
import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad, usePolling } from '../api/use_load';
import { href } from '../app/route';
import { formatBytes, formatCount, formatDate, formatDuration } from '../text/format';
import { clipped } from '../text/names';
import { traceApi, traceHref } from '../trace/links';
import { Badge, Button } from '../ui/controls';
import { Icon } from '../ui/icon';
import { Card, Notice, Stats } from '../ui/layout';
import { Prose } from '../ui/prose';
import { useAction } from '../ui/use_action';
import { draft } from './draft';
import type { Run } from './types';

const commandOf = (run: Run) => clipped(run.values.command?.[0] ?? '');

function Status({ run: { status, stopped, trace } }: { run: Run }) {
  if (status === null) {
    return (
      <Badge tone={stopped ? 'warning' : 'info'}>
        <span class="pulse" /> {stopped ? 'Stopping' : trace === null ? 'Starting' : 'Running'}
      </Badge>
    );
  }
  if (stopped) return <Badge>Stopped</Badge>;
  if (status === 0) return <Badge tone="good">Finished</Badge>;
  return <Badge tone="error">Failed with status {status}</Badge>;
}

/** The trace so far. The server notices that a file has grown a little later than we do. */
function Growth({ id, going }: { id: string; going: boolean }) {
  const load = useLoad(() => get(traceApi(id)), [id]);
  const trace = load.value?.state === 'ready' ? load.value : undefined;
  usePolling(load, going || trace?.live || load.value?.state === 'opening' ? 500 : 2000);
  if (load.value?.state === 'failed') {
    return (
      <Notice tone="error">
        <Prose text={load.value.error} />
      </Notice>
    );
  }
  const count = (table: string) => (trace ? formatCount(trace.rows[table] ?? 0) : '–');
  return (
    <>
      <Stats
        stats={[
          { label: 'Kernel launches', value: count('kernels') },
          { label: 'API calls', value: count('api_calls') },
          { label: 'Duration', value: trace ? formatDuration(trace.duration_ns) : '–' },
          { label: 'Size', value: trace ? formatBytes(trace.bytes) : '–' },
        ]}
      />
      <div class="row">
        <a class="button" href={traceHref(id, 'timeline')}>
          <Icon name="timeline" /> Timeline
        </a>
        <a class="button" href={traceHref(id)}>
          <Icon name="chart" /> Summary
        </a>
        <span class="grow clip faint" title={clipped(load.value?.name ?? '')}>
          {clipped(load.value?.name ?? '')}
        </span>
      </div>
    </>
  );
}

/** It follows the end, unless the user has scrolled away from there. */
function Output({ run: { id, output_bytes } }: { run: Run }) {
  const load = useLoad(async () => {
    const output = await get(`api/launch/runs/${part(id)}/output`);
    return { ...output, asked: output_bytes };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- polled, so that a slow link keeps up
  }, [id]);
  usePolling(load, load.value?.asked !== output_bytes && (load.error ? 3000 : 0));
  const { text, cut } = load.value ?? {};

  const box = useRef<HTMLPreElement>(null);
  const follows = useRef(true);
  useLayoutEffect(() => {
    if (follows.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      class="launch-output"
      role="region"
      aria-label="Output"
      tabIndex={0}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (follows.current = scrollHeight - scrollTop - clientHeight < 20)
      }
    >
      {cut && <span class="faint">{'Earlier output was not kept.\n'}</span>}
      {text === '' ? <span class="faint">No output</span> : text}
    </pre>
  );
}

export function RunCard({ run, onChanged }: { run: Run; onChanged: () => void }) {
  const action = useAction();
  const going = run.status === null;
  const tell = (what: string) => () =>
    action.run(() => send('POST', `api/launch/runs/${part(run.id)}/${part(what)}`).then(onChanged));
  const controls = (
    <>
      {run.values['toggle-signal'] && <Button onClick={tell('toggle')}>Toggle capture</Button>}
      {run.values['dump-signal'] && <Button onClick={tell('dump')}>Save the last stretch</Button>}
      <Button look="danger" icon="stop" disabled={action.busy} onClick={tell('stop')}>
        {run.stopped ? 'Kill now' : 'Stop'}
      </Button>
    </>
  );
  const reuse = (
    <Button icon="edit" onClick={() => draft.set(run.values)}>
      Use these settings
    </Button>
  );
  return (
    <Card
      title={`Run ${run.id}`}
      hint={
        <span role="status">
          <Status run={run} />
        </span>
      }
      actions={going ? controls : reuse}
    >
      <code class="wrap soft">{commandOf(run)}</code>
      {action.notice}
      {run.trace !== null && <Growth id={run.trace} going={going} />}
      <Output run={run} />
    </Card>
  );
}

export function RunList({ runs, chosen }: { runs: Run[]; chosen?: Run }) {
  return (
    <Card title="Runs" flush>
      <nav class="launch-list" aria-label="Runs">
        {runs.map((run) => (
          <a
            key={run.id}
            class="row"
            href={href('/launch', { run: run.id })}
            aria-current={run === chosen || undefined}
          >
            <strong>{run.id}</strong>
            <code class="grow clip">{commandOf(run)}</code>
            <Status run={run} />
            <span class="faint">{formatDate(run.started_ms)}</span>
          </a>
        ))}
      </nav>
    </Card>
  );
}
