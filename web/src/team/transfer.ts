/** The browser's end of the upload protocol. It takes the same steps as src/team/client/uploader.cpp. */
import { part } from '../api/answers';
import { ApiError, send, sendFile } from '../api/client';
import { extend, NOTHING, followedBy, PART_BYTES, type Prefix } from './checksum';
import type { Upload } from './types';

const WARPGLASS = 'Warpglass trace';
const MOST_FAILURES = 8;

/** What kind of trace the file is, by its first bytes; nothing if it is none. */
export async function recognise(file: Blob): Promise<string | undefined> {
  const bytes = new Uint8Array(await file.slice(0, 4096).arrayBuffer());
  const start = String.fromCharCode(...bytes);
  if (start.startsWith('\x89WGT')) return WARPGLASS;
  if (start.startsWith('SQLite format 3')) return 'Nsight Systems export';
  if (start.startsWith('\x1f\x8b')) return 'Gzipped trace';
  // Without the zeros and the mark of UTF-16, in which some editors save.
  const text = start.replaceAll('\0', '').replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/, '');
  return /^\s*[[{]/.test(text) ? 'Chrome or PyTorch JSON' : undefined;
}

/** Up to the end of a .wg file's first chunk of rows (docs/file-format.md). */
async function headBytes(file: Blob): Promise<number | undefined> {
  if ((await recognise(file)) !== WARPGLASS) return undefined;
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

export async function measure(file: File): Promise<Measured> {
  const head = await extend(file, NOTHING, (await headBytes(file)) ?? file.size);
  return { file, head, whole: await extend(file, head, file.size) };
}

function request({ file, whole, head }: Measured, project: string, variant: number) {
  const fingerprint = `${head.checksum}-${variant}`;
  return { project, file_name: file.name, fingerprint, bytes: whole.bytes };
}

/** Whether the server's upload is of this file, as far as it goes. */
async function matches({ file, whole }: Measured, upload: Upload): Promise<boolean> {
  const held = upload.state === 'uploading' ? await extend(file, NOTHING, upload.bytes) : whole;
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

async function attempt(measured: Measured, project: string, onProgress: (bytes: number) => void) {
  let upload: Upload;
  let variant = 0;
  do upload = await send('POST', 'api/uploads', request(measured, project, variant++));
  while (!(await matches(measured, upload)));

  const url = `api/uploads/${part(upload.id)}` as const;
  while (upload.bytes < measured.whole.bytes) {
    const next = await measured.file.slice(upload.bytes, upload.bytes + PART_BYTES).arrayBuffer();
    const query = { offset: upload.bytes, checksum: followedBy(upload, next).checksum };
    upload = await sendFile('PATCH', url, query, new Blob([next]), () => null);
    onProgress(upload.bytes);
  }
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

/** Resumes by itself after a failure that may pass. */
export async function transfer(
  measured: Measured,
  project: string,
  onProgress: (bytes: number) => void,
): Promise<Upload> {
  let failures = 0;
  const progress = (bytes: number) => {
    failures = 0;
    onProgress(bytes);
  };
  for (;;) {
    try {
      return await attempt(measured, project, progress);
    } catch (thrown) {
      if (!mayPass(thrown) || ++failures > MOST_FAILURES) throw thrown;
      await new Promise((done) => setTimeout(done, 100 * 2 ** failures));
    }
  }
}
