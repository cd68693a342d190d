/** The rows of the Uploads page. They live outside it, so that uploads go on under other pages. */
import { toError } from '../api/use_load';
import { Signal } from '../app/signal';
import { recognise } from './recognise';
import { deleteTrace, onOtherUser } from './session';
import { isThere, measure, plan, transfer, type Measured } from './transfer';
import type { Upload } from './types';

export interface Item {
  key: number;
  file: File;
  /** Where it goes. Only the user's choice changes that. Empty until the page has shown the row. */
  project: string;
  stage: 'received' | 'queued' | 'uploading' | 'completed' | 'skipped' | 'cancelled' | 'failed';
  kind?: string;
  measured?: Measured;
  plan?: 'new' | 'resume' | 'there';
  sent: number;
  trace?: string;
  problem?: string;
  /** Ends the work on the row. */
  stop: AbortController;
}

export const items = new Signal<Item[]>([]);
let nextKey = 0;

// Why a row was stopped, if it was by its own button.
const CANCELLED = 'cancelled';

function changeEach(which: (item: Item) => boolean, changes: Partial<Item>) {
  if (!items.value.some(which)) return;
  items.set(items.value.map((item) => (which(item) ? { ...item, ...changes } : item)));
}

const change = ({ key }: Item, changes: Partial<Item>) =>
  changeEach((item) => item.key === key, changes);

export function receive(files: File[], project: string) {
  const added = files.map((file): Item => ({
    key: nextKey++,
    file,
    project,
    stage: 'received',
    sent: 0,
    stop: new AbortController(),
  }));
  items.set([...items.value, ...added]);
}

const isBusy = (item: Item) => item.stage === 'queued' || item.stage === 'uploading';
const isUnsent = (item: Item) => !isBusy(item) && item.stage !== 'completed';
export const isPlanned = (item: Item) => item.stage !== 'received' || item.plan !== undefined;

/** Gives `project` to the rows that have none. */
export const adopt = (project: string) => changeEach((item) => !item.project, { project });

/** Sends to `project` what is not yet on its way. */
export const redirect = (project: string) =>
  changeEach((item) => isUnsent(item) && item.project !== project, { project, plan: undefined });

async function planOne({ file, project, measured, stop }: Item): Promise<Partial<Item>> {
  const kind = await recognise(file, stop.signal);
  if (!kind) return { stage: 'skipped' };
  measured ??= await measure(file, stop.signal);
  const found = await plan(measured, project);
  const verdict = !found ? 'new' : isThere(measured, found) ? 'there' : 'resume';
  return { kind, measured, plan: verdict, sent: found?.bytes ?? 0, trace: found?.id };
}

const failure = (thrown: unknown): Partial<Item> => ({
  stage: 'failed',
  problem: toError(thrown).message,
});

let planning = false;

/** Asks the server about each row that is still to be sent, one at a time. */
export async function planAll() {
  if (planning) return;
  planning = true;
  for (;;) {
    const item = items.value.find((one) => one.project && !isPlanned(one));
    if (!item) break;
    const changes = await planOne(item).catch(failure);
    changeEach(({ key, project }) => key === item.key && project === item.project, changes);
  }
  planning = false;
}

/** For each row that repeats the bytes of one that is sent to the same project, that other row. */
export function repeats(all: Item[]): Map<Item, Item> {
  const firsts = new Map<string, Item>();
  const found = new Map<Item, Item>();
  const waiting = all.filter((item) => item.stage === 'received' && item.plan);
  for (const item of [...all.filter((one) => !isUnsent(one)), ...waiting]) {
    const content = JSON.stringify([item.project, item.measured?.whole]);
    const first = firsts.get(content);
    // The server has the last word on a trace that it had: that may have been deleted since.
    if (!first && item.stage !== 'completed') firsts.set(content, item);
    if (first && item.stage === 'received' && item.plan !== 'there') found.set(item, first);
  }
  return found;
}

/** The rows that `start` sends. */
export function due(all: Item[]): Item[] {
  const repeated = repeats(all);
  return all.filter(
    (item) =>
      item.stage === 'received' && item.plan && item.plan !== 'there' && !repeated.has(item),
  );
}

async function sendOne(item: Item, measured: Measured) {
  const { signal } = item.stop;
  let first: Upload | undefined;
  const onProgress = (upload: Upload) => {
    first ??= upload;
    if (!signal.aborted) change(item, { sent: upload.bytes });
  };
  try {
    const { id } = await transfer(measured, item.project, onProgress, signal);
    change(item, { stage: 'completed', trace: id });
    // The rows that repeat it.
    changeEach(
      (other) =>
        other.stage === 'received' && other.measured?.whole.checksum === measured.whole.checksum,
      { plan: undefined },
    );
  } catch (thrown) {
    if (!signal.aborted) return change(item, failure(thrown));
    // What the server had before this row is not ours to take back.
    const ours = item.plan === 'new' && first?.bytes === 0 && signal.reason === CANCELLED;
    if (ours && first) await deleteTrace(first.id).catch(() => null);
    change(item, { stage: 'cancelled' });
  }
}

let lanes = 0;

async function sendQueued() {
  lanes++;
  for (;;) {
    const item = items.value.find((one) => one.stage === 'queued');
    if (!item?.measured) break;
    change(item, { stage: 'uploading' });
    await sendOne(item, item.measured);
  }
  lanes--;
}

export function start() {
  const chosen = new Set(due(items.value));
  changeEach((item) => chosen.has(item), { stage: 'queued' });
  // Two at once, so that one sends while the server checks the other.
  for (let free = 2 - lanes; free > 0; free--) void sendQueued();
}

/** Once the server has every byte, the trace can only be deleted. */
export const canCancel = (item: Item) => isBusy(item) && item.sent < item.file.size;

export function cancel(item: Item) {
  item.stop.abort(CANCELLED);
  if (item.stage === 'queued') change(item, { stage: 'cancelled' });
}

export const retry = (item: Item) =>
  change(item, {
    stage: 'received',
    plan: undefined,
    problem: undefined,
    stop: new AbortController(),
  });

function removeEach(which: (item: Item) => boolean) {
  for (const item of items.value) if (which(item)) item.stop.abort();
  items.set(items.value.filter((item) => !which(item)));
}

export const canRemove = (item: Item) => !isBusy(item);
export const remove = ({ key }: Item) => removeEach((item) => item.key === key);
export const clear = () => removeEach(canRemove);

onOtherUser(() => removeEach(() => true));
addEventListener('beforeunload', (event) => items.value.some(isBusy) && event.preventDefault());
