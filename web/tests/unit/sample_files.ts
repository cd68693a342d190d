/** Small files of each kind that a job's folder may hold, by name. */
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';

/** Each table gets a row of 100 kB, so that the schema's pages lie far apart. */
function database(tables: string[]): Buffer {
  const folder = mkdtempSync(join(tmpdir(), 'warpglass-web-'));
  const script = tables.map(
    (name) =>
      `CREATE TABLE "${name}" (${'long_'.repeat(100)}name); INSERT INTO "${name}" VALUES (zeroblob(1e5));`,
  );
  const run = 'import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])';
  execFileSync('python3', ['-c', run, join(folder, 'db'), `BEGIN; ${script.join('')} COMMIT`]);
  const bytes = readFileSync(join(folder, 'db'));
  rmSync(folder, { recursive: true });
  return bytes;
}

const others = Array.from({ length: 20 }, (_, n) => `metrics_${n}`);
const text = (content: string) => Buffer.from(content);
const EVENT = '{"name":"a","args":{"s":"}"},"ph":"X","pid":1,"tid":1,"ts":1,"dur":1}';
const CHROME = 'Chrome or PyTorch JSON';
const xplane = (id: string, name: string) =>
  Buffer.from(`\x0a\xa1\xf0\x08${id}\x12${String.fromCharCode(name.length)}${name}"`, 'latin1');

/** With what each is recognised as. */
export const traces = (): [string, Buffer, string][] => [
  [
    'tour.wg',
    readFileSync(new URL('../../../tests/store/fixtures/v1_tour.wg', import.meta.url)),
    'Warpglass trace',
  ],
  ['host.xplane.pb', xplane('', '/host:metadata'), 'XLA profile'],
  ['gpu.xplane.pb', xplane('\x08\x81\x01', '/device:GPU:0'), 'XLA profile'],
  ['task.xplane.pb', xplane('', 'Task Environment'), 'XLA profile'],
  ['7_results.json', text('{\n "rocprofiler-sdk-tool": [{}]}'), 'rocprofv3 JSON'],
  [
    '7_kernel_trace.csv',
    text('\ufeff"Kind","Correlation_Id","Start_Timestamp","End_Timestamp"\r\n"K",1,1,2\r\n'),
    'rocprofv3 CSV',
  ],
  ['7_results.db', database([...others, 'rocpd_info_process_0a']), 'rocpd database'],
  ['report.sqlite', database([...others, 'StringIds', 'z']), 'Nsight Systems export'],
  ['results.json', text(`{ "traceEvents":[{}\n,${EVENT}]}`), CHROME],
  [
    'x.chrome_trace',
    text(`{"notes": "${'x'.repeat(3 << 20)}", "traceEvents": [${EVENT}]}`),
    CHROME,
  ],
  ['empty.json', text('{"traceEvents": []}'), CHROME],
  ['list.txt', text(`[ {}\n,${EVENT},`), CHROME],
  ['lines.jsonl', text(`${EVENT}\n${EVENT}\n`), CHROME],
  ['wide.json', Buffer.from(`\ufeff{"traceEvents": [${EVENT}]}`, 'utf16le'), CHROME],
];

export const strangers = (): [string, Buffer][] => [
  ['train.log', text('[2030-01-31 10:00:00] step 1 loss 2.5\n')],
  ['metrics.jsonl', text('{"step": 1, "ts": 5}\n{"step": 2, "ts": 6}\n')],
  [
    'config.json',
    text('{"token": "hunter2", "traceEvents": ["kernel"], "note": "\\"ph\\": \\"X\\""}'),
  ],
  ['water.json', text('[{"ph": 7, "ts": 1}]')],
  ['profile.hatchet', text('[{"frame": {"name": "ROOT"}, "children": []}]')],
  [
    'code.tar.gz',
    gzipSync(Buffer.concat([text('code/a.json'), Buffer.alloc(501), text(`[${EVENT}]`)])),
  ],
  ['mlflow.db', database([...others, 'runs', 'my_rocpd_notes'])],
  ['old.nvprof', database(['StringTable', 'CUPTI_ACTIVITY_KIND_MEMCPY'])],
  ['losses.csv', text('step,Start_Timestamp\nEnd_Timestamp,2\n')],
  ['shifts.csv', text('Name,Start_Timestamp,End_Timestamp\nnight,1,2\n')],
  ['7_counter_collection.csv', text('Correlation_Id,Counter_Name,Start_Timestamp,End_Timestamp\n')],
  ['trace.rpd', database(['rocpd_op', 'rocpd_api', 'rocpd_string'])],
  ['graph.pb', xplane('', 'Placeholder')],
  ['nothing', text('')],
];
