import { useState } from 'preact/hooks';
import { part } from '../api/answers';
import { get, send } from '../api/client';
import { useLoad, usePolling } from '../api/use_load';
import { href } from '../app/route';
import { navigate, setQuery, useParam } from '../app/router';
import { Pager } from '../table/table_card';
import { counted, formatBytes, formatCount, formatDate, formatDuration } from '../text/format';
import { inert } from '../text/names';
import { compareHref, traceHref } from '../trace/links';
import { Badge, Button, Field, IconButton } from '../ui/controls';
import { FileDrop } from '../ui/file_drop';
import { Icon } from '../ui/icon';
import { Card, Page } from '../ui/layout';
import { EmptyState, Loaded } from '../ui/states';
import { Filters, useSearch } from './filters';
import { Choice, FormDialog, Rows, Several } from './parts';
import { deleteTrace, useProjects } from './session';
import type { StoredTrace } from './types';
import { receive } from './upload_queue';

const PAGE = 50;
const api = (trace: StoredTrace) => `api/team/traces/${part(trace.id)}` as const;

function Status({ trace }: { trace: StoredTrace }) {
  if (trace.live) return <Badge tone="info">live</Badge>;
  if (trace.state === 'uploading') return <Badge tone="warning">interrupted</Badge>;
  if (trace.state === 'processing') return <Badge>checking</Badge>;
  if (trace.problem) {
    return (
      <span title={inert(trace.problem)}>
        <Badge tone="error">problem</Badge>
      </span>
    );
  }
  if (!trace.cut_short && !trace.incomplete) return null;
  return (
    <span title="Part of the run is missing, so it is left out of History. Its Diagnostics page says why.">
      <Badge tone="warning">{trace.cut_short ? 'cut short' : 'lost data'}</Badge>
    </span>
  );
}

function TraceRow(props: {
  trace: StoredTrace;
  showProject: boolean;
  editable: boolean;
  picked: boolean;
  onPick: () => void;
  onEdit: () => void;
  onDelete: () => void;
}) {
  const { trace } = props;
  const name = inert(trace.name);
  const completed = trace.state === 'completed';
  return (
    <tr aria-current={props.picked}>
      <td class="pick">
        <input
          type="checkbox"
          aria-label={`Select ${name}`}
          checked={props.picked}
          onChange={props.onPick}
        />
      </td>
      <td class="name">
        <div class="row labels">
          <a
            href={trace.viewable ? traceHref(trace.id) : undefined}
            title={`${inert(trace.file_name)}, from ${trace.user}`}
          >
            {name}
          </a>
          <Status trace={trace} />
          {trace.tags.map((tag) => (
            <button key={tag} class="badge" onClick={() => setQuery({ tag, offset: null })}>
              {inert(tag)}
            </button>
          ))}
        </div>
      </td>
      {props.showProject && <td class="project">{trace.project}</td>}
      <Several names={trace.hosts} />
      <Several names={trace.gpus} />
      <td class="number">{completed && formatCount(trace.kernels ?? 0)}</td>
      <td class="number">
        {completed && trace.duration_ns !== null && formatDuration(trace.duration_ns)}
      </td>
      <td class="number">{formatBytes(trace.bytes)}</td>
      <td>{formatDate(trace.recorded_ms)}</td>
      <td class="actions">
        <a
          class="button quiet square"
          href={`${api(trace)}/download`}
          download
          title="Download"
          aria-label="Download"
        >
          <Icon name="download" />
        </a>
        {props.editable && <IconButton icon="edit" label="Rename or tag" onClick={props.onEdit} />}
        {props.editable && <IconButton icon="trash" label="Delete" onClick={props.onDelete} />}
      </td>
    </tr>
  );
}

const tagsIn = (text: string) => text.split(',').flatMap((tag) => tag.trim() || []);

/** Sends only what was changed here, so that a colleague's changes since then stay. */
function EditDialog({ trace, onClose }: { trace: StoredTrace; onClose: () => void }) {
  const save = (value: (name: string) => string) => {
    const name = value('name').trim();
    if (!name) return Promise.reject(new Error('A trace’s name may not be only spaces.'));
    const typed = tagsIn(value('tags'));
    // A tag from the command line may itself hold a comma.
    const kept = trace.tags.filter((tag) => tagsIn(tag).every((piece) => typed.includes(piece)));
    return send('PATCH', api(trace), {
      name: name === trace.name.trim() ? undefined : name,
      add_tags: typed.filter((tag) => !kept.flatMap(tagsIn).includes(tag)),
      remove_tags: trace.tags.filter((tag) => !kept.includes(tag)),
    });
  };
  return (
    <FormDialog title="Rename or tag" submit="Save" onSubmit={save} onClose={onClose}>
      <Field label="Name">
        <input name="name" defaultValue={trace.name} required />
      </Field>
      <Field label="Tags" hint="With commas between them.">
        <input name="tags" defaultValue={trace.tags.join(', ')} />
      </Field>
    </FormDialog>
  );
}

function NoTraces({ searching }: { searching: boolean }) {
  if (searching) return <div class="table-empty">No trace matches.</div>;
  return (
    <EmptyState
      title="No traces yet"
      icon="folder"
      command="warpglass trace --upload -- python train.py"
    >
      Make <a href={href('/settings/keys')}>an API key</a> and stream a job here, or drop files on
      this page.
    </EmptyState>
  );
}

export function TracesPage() {
  const projects = useProjects().value ?? [];
  const [project] = useParam('project');
  const [offsetText, setOffset] = useParam('offset', '0');
  const offset = Number(offsetText) || 0;
  const search = useSearch();
  const load = useLoad(
    () =>
      get('api/team/traces', {
        ...search,
        project,
        offset,
        limit: PAGE,
      }),
    [search, project, offset],
  );
  usePolling(load, load.error ? 10_000 : 2000);
  const [picked, setPicked] = useState<StoredTrace[]>([]);
  const [editing, setEditing] = useState<StoredTrace>();
  const [deleting, setDeleting] = useState<StoredTrace[]>();

  const without = (trace: StoredTrace) => (all: StoredTrace[]) =>
    all.filter((other) => other.id !== trace.id);
  const isPicked = (trace: StoredTrace) => picked.some((other) => other.id === trace.id);
  const editable = (trace: StoredTrace) =>
    projects.some((one) => one.name === trace.project && one.role !== 'viewer');
  const close = () => {
    setEditing(undefined);
    setDeleting(undefined);
    load.reload();
  };
  const remove = async (traces: StoredTrace[]) => {
    for (const trace of traces) {
      await deleteTrace(trace.id);
      setPicked(without(trace));
    }
  };
  const [before, after] = [...picked].sort((a, b) => a.recorded_ms - b.recorded_ms);
  const several = projects.length > 1;
  const heads = ['', 'Name', ...(several ? ['Project'] : []), 'Host', 'GPU'];

  return (
    <Page
      title="Traces"
      subtitle={load.value ? counted(load.value.total, 'trace') : '\u00a0'}
      actions={
        <>
          {picked.length > 0 && picked.every(editable) && (
            <Button look="danger" icon="trash" onClick={() => setDeleting(picked)}>
              Delete {picked.length}
            </Button>
          )}
          <Button
            icon="compare"
            disabled={picked.length !== 2}
            onClick={() => before && after && navigate(compareHref(before.id, after.id))}
          >
            {picked.length === 2 ? 'Compare' : 'Select two to compare'}
          </Button>
          {several && (
            <Choice
              name="Project"
              none="All projects"
              options={projects.map((one) => one.name)}
              value={project}
              onChange={(value) => setQuery({ project: value, offset: null })}
            />
          )}
        </>
      }
    >
      <Filters />
      <Card flush class="team-list">
        <Loaded load={load}>
          {({ traces, total }) => (
            <>
              {traces.length === 0 ? (
                <NoTraces searching={total > 0 || Object.values(search).some(Boolean)} />
              ) : (
                <Rows heads={[...heads, '#Kernels', '#Duration', '#Size', 'Recorded', '']}>
                  {traces.map((trace) => (
                    <TraceRow
                      key={trace.id}
                      trace={trace}
                      showProject={several}
                      editable={editable(trace)}
                      picked={isPicked(trace)}
                      onPick={() =>
                        setPicked(isPicked(trace) ? without(trace) : [...picked, trace])
                      }
                      onEdit={() => setEditing(trace)}
                      onDelete={() => setDeleting([trace])}
                    />
                  ))}
                </Rows>
              )}
              <Pager
                offset={offset}
                size={PAGE}
                total={total}
                onMove={(to) => setOffset(`${to}`)}
              />
            </>
          )}
        </Loaded>
      </Card>
      {editing && <EditDialog trace={editing} onClose={close} />}
      {deleting && (
        <FormDialog
          title={`Delete ${counted(deleting.length, 'trace')}?`}
          submit="Delete"
          danger
          onSubmit={() => remove(deleting)}
          onClose={close}
        >
          <p class="wrap">{deleting.map((trace) => inert(trace.name)).join(', ')}</p>
          <p class="soft">This cannot be undone.</p>
        </FormDialog>
      )}
      <FileDrop
        title="Drop to upload"
        onFiles={(files) => {
          receive(files, '');
          navigate(href('/uploads', { project }));
        }}
      />
    </Page>
  );
}
