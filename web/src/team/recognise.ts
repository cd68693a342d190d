/**
 * Tells a trace by its content, so that no other file of a dropped folder leaves the machine. A
 * log, a settings file or a database may begin as a trace does, so the first bytes are not enough.
 * It follows what the importers of src/import take.
 */
import { asText, Content } from './content';
import { sqliteTables } from './sqlite_tables';

const START_BYTES = 256 << 10;

export const isWarpglass = (start: Uint8Array) =>
  start[0] === 0x89 && asText(start.subarray(1, 4)) === 'WGT';

/** UTF-16 and UTF-32 text then reads as ASCII does. */
const withoutZeros = (bytes: Uint8Array) => asText(bytes).replaceAll('\0', '');

async function databaseKind(content: Content) {
  const tables = await sqliteTables(content);
  if (tables.some((name) => name.startsWith('rocpd_info_process'))) return 'rocpd database';
  if (tables.includes('StringTable')) return undefined; // nvprof's, which is not read.
  const ofNsight = /^(StringIds|NVTX_EVENTS|CUPTI_ACTIVITY_KIND_(KERNEL|MEMCPY))$/;
  return tables.some((name) => ofNsight.test(name)) ? 'Nsight Systems export' : undefined;
}

/** A protobuf whose field 1 is a plane. That has an optional id, and its name as field 2. */
function isXplane(start: Uint8Array): boolean {
  const afterVarint = (at: number) => at + 1 + start.subarray(at).findIndex((byte) => byte < 128);
  if (start[0] !== 0x0a) return false;
  let at = afterVarint(1);
  if (start[at] === 0x08) at = afterVarint(at + 1);
  if (start[at] !== 0x12) return false;
  at = afterVarint(at + 1);
  return /^(\/host:|\/device:|\/custom:|Task Environment)/.test(
    asText(start.subarray(at, at + 16)),
  );
}

function isRocprofCsv(text: string): boolean {
  const heads = (/^.*/.exec(text)?.[0] ?? '').replaceAll('"', '').split(/\s*[,;\t]\s*/);
  const needed = ['Start_Timestamp', 'End_Timestamp', 'Correlation_Id'];
  return needed.every((head) => heads.includes(head)) && !heads.includes('Counter_Name');
}

const PHASE = /"ph"\s*:\s*"[A-Za-z(),=]"/;

/** Whether it is a bare list of events, or events one after another. */
function beginsWithEvents(text: string): boolean {
  const eventDepth = text.startsWith('[') ? 2 : 1;
  const tokens = new RegExp(`(${PHASE.source})|"(?:[^"\\\\]|\\\\.)*"|[[\\]{}]`, 'g');
  let depth = 0;
  for (const [token, phase] of text.matchAll(tokens)) {
    if (phase && depth === eventDepth) return /"(ts|pid)"\s*:/.test(text);
    if (token === '[' || token === '{') depth++;
    if ((token === ']' || token === '}') && --depth === 0) break;
  }
  return false;
}

/** Any amount of other members may come before `traceEvents`. */
async function hasEventList(content: Content, signal?: AbortSignal): Promise<boolean> {
  const OVERLAP = 4096;
  let [text, inList] = ['', false];
  for await (const piece of content.pieces()) {
    signal?.throwIfAborted();
    text = text.slice(-OVERLAP) + withoutZeros(piece);
    const list = inList ? null : /"traceEvents"\s*:\s*\[\s*([\]{])/.exec(text);
    if (list?.[1] === ']') return true;
    if (list) [text, inList] = [text.slice(list.index), true];
    if (inList && PHASE.test(text)) return true;
  }
  return false;
}

async function kindOf(content: Content, signal?: AbortSignal): Promise<string | undefined> {
  const start = await content.read(0, START_BYTES);
  if (isWarpglass(start)) return 'Warpglass trace';
  if (asText(start.subarray(0, 16)) === 'SQLite format 3\0') return databaseKind(content);
  if (isXplane(start)) return 'XLA profile';
  const text = withoutZeros(start).replace(/^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*/, '');
  if (/^\{\s*"rocprofiler-sdk-tool"\s*:/.test(text)) return 'rocprofv3 JSON';
  if (!/^[[{]/.test(text)) return isRocprofCsv(text) ? 'rocprofv3 CSV' : undefined;
  const isChrome =
    beginsWithEvents(text) || (text.startsWith('{') && (await hasEventList(content, signal)));
  return isChrome ? 'Chrome or PyTorch JSON' : undefined;
}

/** What kind of trace the file is; nothing if it is none. */
export async function recognise(file: Blob, signal?: AbortSignal): Promise<string | undefined> {
  const content = await Content.of(file);
  const kind = await kindOf(content, signal);
  return kind && content.gzipped ? `${kind}, gzipped` : kind;
}
