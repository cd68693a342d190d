import { useEffect, useRef } from 'preact/hooks';
import { href } from '../app/route';
import { useParam } from '../app/router';
import { useSignal } from '../app/signal';
import { counted, formatBytes, formatShare } from '../text/format';
import { inert } from '../text/names';
import { traceHref } from '../trace/links';
import { Badge, Button, Command, Progress, type Tone } from '../ui/controls';
import { FileButton, FileDrop } from '../ui/file_drop';
import { Card, Page } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';
import { Choice, NoProject, Rows, sentence } from './parts';
import { session, useProjects } from './session';
import * as queue from './upload_queue';

const tones: Record<queue.Item['stage'], Tone> = {
  received: 'neutral',
  queued: 'neutral',
  uploading: 'info',
  completed: 'good',
  skipped: 'warning',
  failed: 'error',
};

function Detail({ item, project }: { item: queue.Item; project: string }) {
  const share = item.sent / item.file.size;
  if (item.stage === 'skipped') return <span class="soft">Not a trace</span>;
  if (item.stage === 'failed') {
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
  if (!queue.isPlanned(item, project)) return <span class="faint">Reading…</span>;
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

function FolderButton() {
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
          queue.receive([...(currentTarget.files ?? [])]);
          currentTarget.value = '';
        }}
      />
    </>
  );
}

function Plan({ project }: { project: string }) {
  const items = useSignal(queue.items);
  const planned = items.every((item) => queue.isPlanned(item, project));
  useEffect(() => {
    if (!planned) void queue.planAll(project);
  }, [planned, project, items]);
  if (items.length === 0) {
    return (
      <Card flush class="drop-zone">
        <EmptyState title="Drop files or a folder here" icon="upload" tone="info">
          Warpglass traces, PyTorch and Chrome JSON, and Nsight Systems SQLite exports, plain or
          gzipped, of up to {formatBytes(session.value?.max_upload_bytes ?? 0)} each.
        </EmptyState>
      </Card>
    );
  }
  const due = items.filter((item) => queue.isDue(item, project));
  const bytes = due.reduce((sum, item) => sum + item.file.size - item.sent, 0);
  return (
    <Card
      title="Plan"
      flush
      hint={due.length > 0 && `${formatBytes(bytes)} to send to ${project}`}
      actions={
        <>
          <Button look="quiet" onClick={queue.clear}>
            Clear
          </Button>
          {due.length > 0 && (
            <Button look="primary" disabled={!planned} onClick={() => queue.start(project)}>
              Upload {counted(due.length, 'file')}
            </Button>
          )}
        </>
      }
    >
      <Rows heads={['File', 'Recognised as', '#Size', 'Status', '']}>
        {items.map((item) => (
          <tr key={item.key}>
            <td class="name file" title={inert(item.file.name)}>
              {inert(item.file.name)}
            </td>
            <td class="soft">{item.kind}</td>
            <td class="number">{formatBytes(item.file.size)}</td>
            <td class="status">
              <Badge tone={tones[item.stage]}>{item.stage}</Badge>
            </td>
            <td class="prose detail">
              <Detail item={item} project={project} />
            </td>
          </tr>
        ))}
      </Rows>
    </Card>
  );
}

export function UploadsPage() {
  const load = useProjects();
  const names = (load.value ?? []).filter((one) => one.role !== 'viewer').map((one) => one.name);
  const [chosen, setProject] = useParam('project');
  const project = names.includes(chosen) ? chosen : names[0];
  return (
    <Page
      title="Uploads"
      layout="narrow"
      actions={
        project && (
          <>
            <span class="soft">To</span>
            <Choice name="Project" options={names} value={project} onChange={setProject} />
            <FolderButton />
            <FileButton label="Choose files" onFiles={queue.receive} />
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
      <FileDrop title="Drop to upload" onFiles={queue.receive} />
    </Page>
  );
}
