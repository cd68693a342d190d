/** The browser's end of the upload protocol. It takes the same steps as src/team/client/uploader.cpp. */
import { part } from '../api/answers';
import { ApiError, send, sendFile } from '../api/client';
import { inert } from '../text/names';
import { pathOf } from '../ui/file_drop';
import { extend, NOTHING, followedBy, PART_BYTES, type Prefix } from './checksum';
import { isWarpglass } from './recognise';
import type { Upload } from './types';

const MOST_FAILURES = 8;

/** Up to the end of a .wg file's first chunk of rows (docs/file-format.md). */
async function headBytes(file: Blob): Promise<number | undefined> {
  if (!isWarpglass(new Uint8Array(await file.slice(0, 4).arrayBuffer()))) return undefined;
  for (let at = 16, chunks = 0; at + 40 <= file.size && chunks < 10_000; chunks++) {
    const header = new DataView(await file.slice(at, at + 40).arrayBuffer());
    at += 40 + header.getUint32(24, true);
    if ([3, 4].includes(header.getUint16(0, true))) return at <= file.size ? at : undefined;
  }
  return undefined;
}

export interface Measured {
  file: File;
  whole: Prefix;
  head: Prefix;
}

export async function measure(file: File, signal: AbortSignal): Promise<Measured> {
  const head = await extend(file, NOTHING, (await headBytes(file)) ?? file.size, signal);
  return { file, head, whole: await extend(file, head, file.size, signal) };
}

/** As many of the innermost folders as the server takes. It refuses a name with "../" in it. */
function folderName(file: File): string {
  const fits = (name: string) => new Blob([name]).size <= 255 && !/\.\.[/\\]/.test(name);
  const folders = inert(pathOf(file)).split('/').slice(0, -1);
  while (!fits(folders.join('/'))) folders.shift();
  return folders.join('/').trim();
}

function request({ file, whole, head }: Measured, project: string, variant: number) {
  const fingerprint = `${head.checksum}-${variant}`;
  return { project, file_name: file.name, folder: folderName(file), fingerprint, ...whole };
}

/** Whether the server needs no more of a file that it `matches`. */
export const isThere = ({ whole }: Measured, upload: Upload) =>
  upload.contains || (upload.state !== 'uploading' && upload.bytes === whole.bytes);

/** Whether the server's upload is of this file, as far as either goes. */
async function matches({ file, whole }: Measured, upload: Upload): Promise<boolean> {
  if (upload.contains) return true;
  const partial = (upload.state === 'uploading' || upload.open_ended) && upload.bytes < whole.bytes;
  const held = partial ? await extend(file, NOTHING, upload.bytes) : whole;
  return held.bytes === upload.bytes && held.checksum === upload.checksum;
}

/** What the server already has of the file. Throws if it would refuse it. */
export async function plan(measured: Measured, project: string): Promise<Upload | undefined> {
  for (let variant = 0; ; variant++) {
    const body = request(measured, project, variant);
    const found = await send('POST', 'api/uploads/plan', body);
    if (found.state === 'new') return undefined;
    if (await matches(measured, found)) return found;
  }
}

/** Told of the upload when it begins, and after each part. */
type OnProgress = (upload: Upload) => void;

async function attempt(
  measured: Measured,
  project: string,
  onProgress: OnProgress,
  signal: AbortSignal,
) {
  let upload: Upload;
  let variant = 0;
  do upload = await send('POST', 'api/uploads', request(measured, project, variant++));
  while (!(await matches(measured, upload)));
  onProgress(upload);
  if (upload.contains) return upload;

  const url = `api/uploads/${part(upload.id)}` as const;
  while (upload.bytes < measured.whole.bytes) {
    const next = await measured.file.slice(upload.bytes, upload.bytes + PART_BYTES).arrayBuffer();
    const query = { offset: upload.bytes, checksum: followedBy(upload, next).checksum };
    signal.throwIfAborted();
    upload = await sendFile('PATCH', url, query, new Blob([next]), () => null, signal);
    onProgress(upload);
  }
  signal.throwIfAborted();
  while (upload.state === 'uploading' || upload.state === 'processing') {
    upload = await send('POST', `${url}/finish`, measured.whole);
  }
  if (upload.state === 'failed') throw new Error(upload.problem ?? 'The server refused it.');
  return upload;
}

function mayPass(thrown: unknown): boolean {
  if (!(thrown instanceof ApiError)) return false;
  const { status } = thrown;
  return [0, 408, 409, 422, 429].includes(status) || (status >= 500 && status !== 507);
}

/** Resumes by itself after a failure that may pass. Throws if `signal` stops it. */
export async function transfer(
  measured: Measured,
  project: string,
  onProgress: OnProgress,
  signal: AbortSignal,
): Promise<Upload> {
  let [failures, held] = [0, 0];
  const progress = (upload: Upload) => {
    if (upload.bytes > held) [failures, held] = [0, upload.bytes];
    onProgress(upload);
  };
  for (;;) {
    try {
      signal.throwIfAborted();
      return await attempt(measured, project, progress, signal);
    } catch (thrown) {
      if (!mayPass(thrown) || ++failures > MOST_FAILURES) throw thrown;
      await new Promise((done) => setTimeout(done, 100 * 2 ** failures));
    }
  }
}
