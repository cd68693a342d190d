/** The rows of the Uploads page. They live outside it, so that uploads go on under other pages. */
import { toError } from '../api/use_load';
import { Signal } from '../app/signal';
import { measure, plan, recognise, transfer, type Measured } from './transfer';

export interface Item {
  key: number;
  file: File;
  stage: 'received' | 'queued' | 'uploading' | 'completed' | 'skipped' | 'failed';
  kind?: string;
  measured?: Measured;
  /** The project for which `plan` and `sent` hold. */
  project?: string;
  plan?: 'new' | 'resume' | 'there';
  sent: number;
  trace?: string;
  problem?: string;
}

export const items = new Signal<Item[]>([]);
let nextKey = 0;

function change({ key }: Item, changes: Partial<Item>) {
  items.set(items.value.map((item) => (item.key === key ? { ...item, ...changes } : item)));
}

const fail = (item: Item, thrown: unknown) =>
  change(item, { stage: 'failed', problem: toError(thrown).message });

export function receive(files: File[]) {
  const added = files.map((file): Item => ({ key: nextKey++, file, stage: 'received', sent: 0 }));
  items.set([...items.value, ...added]);
}

async function planOne(item: Item, project: string) {
  const kind = await recognise(item.file);
  if (!kind) return change(item, { stage: 'skipped' });
  change(item, { kind });
  const measured = item.measured ?? (await measure(item.file));
  const found = await plan(measured, project);
  const verdict = !found ? 'new' : found.state === 'uploading' ? 'resume' : 'there';
  change(item, { measured, project, plan: verdict, sent: found?.bytes ?? 0, trace: found?.id });
}

export const isPlanned = (item: Item, project: string) =>
  item.stage !== 'received' || item.project === project;

let planning = false;
let wanted = '';

/** Asks the server about each row that is still to be sent, one at a time. */
export async function planAll(project: string) {
  wanted = project;
  if (planning) return;
  planning = true;
  for (;;) {
    const item = items.value.find((one) => !isPlanned(one, wanted));
    if (!item) break;
    await planOne(item, wanted).catch((thrown) => fail(item, thrown));
  }
  planning = false;
}

export const isDue = (item: Item, project: string) =>
  item.stage === 'received' && item.project === project && item.plan !== 'there';

const isBusy = (item: Item) => item.stage === 'queued' || item.stage === 'uploading';

async function sendQueued() {
  for (;;) {
    const item = items.value.find((one) => one.stage === 'queued');
    if (!item?.measured || !item.project) return;
    change(item, { stage: 'uploading' });
    await transfer(item.measured, item.project, (sent) => change(item, { sent })).then(
      ({ id }) => change(item, { stage: 'completed', trace: id }),
      (thrown) => fail(item, thrown),
    );
  }
}

export function start(project: string) {
  items.set(
    items.value.map((item) => (isDue(item, project) ? { ...item, stage: 'queued' } : item)),
  );
  // Two at once, so that one sends while the server checks the other.
  const running = items.value.filter((item) => item.stage === 'uploading').length;
  for (let lane = running; lane < 2; lane++) void sendQueued();
}

export const retry = (item: Item) =>
  change(item, { stage: 'received', project: undefined, plan: undefined, problem: undefined });

export const clear = () => items.set(items.value.filter(isBusy));

addEventListener('beforeunload', (event) => items.value.some(isBusy) && event.preventDefault());
