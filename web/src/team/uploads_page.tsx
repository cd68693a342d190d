import { useEffect, useRef } from 'preact/hooks';
import { href } from '../app/route';
import { useParam } from '../app/router';
import { useSignal } from '../app/signal';
import { counted, formatBytes, formatShare } from '../text/format';
import { inert, sentence } from '../text/names';
import { traceHref } from '../trace/links';
import { Badge, Button, Command, IconButton, Progress, type Tone } from '../ui/controls';
import { FileButton, FileDrop, pathOf } from '../ui/file_drop';
import { Card, Page } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';
import { useAction } from '../ui/use_action';
import { Choice, NoProject, Rows } from './parts';
import { refreshSession, session, useProjects } from './session';
import * as queue from './upload_queue';

const tones: Record<queue.Item['stage'], Tone> = {
  received: 'neutral',
  queued: 'neutral',
  uploading: 'info',
  completed: 'good',
  skipped: 'warning',
  cancelled: 'neutral',
  failed: 'error',
};

function Detail({ item, sameAs }: { item: queue.Item; sameAs?: queue.Item }) {
  const share = item.sent / item.file.size;
  if (item.stage === 'skipped') return <span class="soft">Not a trace, so it is not sent</span>;
  if (item.stage === 'failed' || item.stage === 'cancelled') {
    return (
      <div class="row">
        <span class="grow">{sentence(item.problem ?? '')}</span>
        <Button onClick={() => queue.retry(item)}>Try again</Button>
      </div>
    );
  }
  if (item.stage === 'uploading') {
    return <Progress label="Uploading" share={share < 1 ? share : null} />;
  }
  if (!queue.isPlanned(item)) return <span class="faint">Reading…</span>;
  if (sameAs) return <span class="soft">The same as {inert(pathOf(sameAs.file))}</span>;
  if (item.trace && (item.stage === 'completed' || item.plan === 'there')) {
    return (
      <>
        {item.plan === 'there' && 'Already there. '}
        <a href={traceHref(item.trace)}>Open</a>
      </>
    );
  }
  return <>{item.plan === 'resume' ? `Resumes at ${formatShare(share)}` : 'New'}</>;
}

function PlanRow(props: { item: queue.Item; sameAs?: queue.Item; showProject: boolean }) {
  const { item } = props;
  const path = inert(pathOf(item.file));
  return (
    <tr>
      <td class="name file">{path}</td>
      {props.showProject && <td>{item.project}</td>}
      <td class="soft kind">{item.kind}</td>
      <td class="number">{formatBytes(item.file.size)}</td>
      <td class="status">
        <Badge tone={tones[item.stage]}>{item.stage}</Badge>
      </td>
      <td class="prose detail">
        <Detail item={item} sameAs={props.sameAs} />
      </td>
      <td class="actions">
        {queue.canCancel(item) && (
          <Button look="quiet" onClick={() => queue.cancel(item)}>
            Cancel
          </Button>
        )}
        {queue.canRemove(item) && (
          <IconButton
            icon="close"
            label="Take out of the plan"
            onClick={() => queue.remove(item)}
          />
        )}
      </td>
    </tr>
  );
}

function FolderButton({ onFiles }: { onFiles: (files: File[]) => void }) {
  const input = useRef<HTMLInputElement>(null);
  const choose = () => {
    if (!input.current) return;
    input.current.webkitdirectory = true;
    input.current.click();
  };
  return (
    <>
      <Button icon="folder" onClick={choose}>
        Choose a folder
      </Button>
      <input
        type="file"
        hidden
        ref={input}
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = '';
        }}
      />
    </>
  );
}

function Plan({ project }: { project: string }) {
  const items = useSignal(queue.items);
  const { run, notice } = useAction();
  const planned = items.every(queue.isPlanned);
  useEffect(() => {
    queue.adopt(project);
    if (!planned) void queue.planAll();
  }, [planned, project, items]);
  if (items.length === 0) {
    return (
      <Card flush class="drop-zone">
        <EmptyState title="Drop files or a folder here" icon="upload" tone="info">
          Traces from Warpglass, PyTorch, JAX, TensorFlow, Nsight Systems or rocprof, and any Chrome
          JSON, plain or gzipped, of up to {formatBytes(session.value?.max_upload_bytes ?? 0)} each.
          Other files are not sent.
        </EmptyState>
      </Card>
    );
  }
  const [due, repeats] = [queue.due(items), queue.repeats(items)];
  const bytes = due.reduce((sum, item) => sum + item.file.size - item.sent, 0);
  const projects = [...new Set(due.map((item) => item.project))].join(' and ');
  const showProject = items.some((item) => item.project && item.project !== project);
  // Someone else may have logged in, in another tab.
  const start = () => run(() => refreshSession().then(queue.start));
  return (
    <Card
      title="Plan"
      flush
      hint={due.length > 0 && `${formatBytes(bytes)} to send to ${projects}`}
      actions={
        <>
          <Button look="quiet" onClick={queue.clear}>
            Clear
          </Button>
          {due.length > 0 && (
            <Button look="primary" disabled={!planned} onClick={start}>
              Upload {counted(due.length, 'file')}
            </Button>
          )}
        </>
      }
    >
      {notice && <div class="card-body">{notice}</div>}
      <Rows
        heads={['File', ...(showProject ? ['To'] : []), 'Recognised as', '#Size', 'Status', '', '']}
      >
        {items.map((item) => (
          <PlanRow
            key={item.key}
            item={item}
            sameAs={repeats.get(item)}
            showProject={showProject}
          />
        ))}
      </Rows>
    </Card>
  );
}

export function UploadsPage() {
  const load = useProjects();
  const names = (load.value ?? []).filter((one) => one.role !== 'viewer').map((one) => one.name);
  const [chosen, setProject] = useParam('project');
  const latest =
    useSignal(queue.items)
      .filter((item) => item.project)
      .at(-1)?.project ?? '';
  const project = [chosen, latest, ...names].find((name) => names.includes(name));
  const choose = (name: string) => {
    setProject(name);
    queue.redirect(name);
  };
  const receive = (files: File[]) => queue.receive(files, project ?? '');
  return (
    <Page
      title="Uploads"
      layout="narrow"
      actions={
        project && (
          <>
            <span class="soft">To</span>
            <Choice name="Project" options={names} value={project} onChange={choose} />
            <FolderButton onFiles={receive} />
            <FileButton label="Choose files" onFiles={receive} />
          </>
        )
      }
    >
      <Loaded load={load}>
        {() => (project ? <Plan project={project} /> : <NoProject to="to upload to" />)}
      </Loaded>
      <Card title="From a terminal">
        <p class="soft">
          With <a href={href('/settings/keys')}>an API key</a>, stream a job while it runs, or send
          files that you have.
        </p>
        <Command text="warpglass trace --upload -- python train.py" />
        <Command text="warpglass upload run.wg" />
      </Card>
      <FileDrop title="Drop to upload" onFiles={receive} />
    </Page>
  );
}
