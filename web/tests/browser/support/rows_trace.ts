import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { temporaryFolder } from './warpglass';

type Fields = Record<string, string | number>;

/** A trace that is given row by row, by the tables of docs/sql.md. Its times start at 0. */
export class RowsTrace {
  private readonly rows: object[] = [];

  constructor(durationNs: number, ranks: (number | null)[] = [null]) {
    this.add('runs', { start_ns: 0, end_ns: durationNs, source: 'warpglass 0.1.0' });
    for (const [index, rank] of ranks.entries()) {
      const process = { process: index, pid: 100 + index, name: 'python' };
      this.add('processes', rank === null ? process : { ...process, rank });
      this.add('devices', { device: index, name: 'Test GPU', api: 'cuda' });
    }
  }

  add(table: string, row: Fields) {
    this.rows.push({ ph: 'M', wg: table, row });
    return this;
  }

  kernel(name: string, start_ns: number, end_ns: number, more: Fields = {}) {
    return this.add('kernels', {
      name,
      start_ns,
      end_ns,
      device: 0,
      stream: 7,
      process: 0,
      ...more,
    });
  }

  call(name: string, start_ns: number, end_ns: number, more: Fields = {}) {
    return this.add('api_calls', { name, start_ns, end_ns, process: 0, thread: 1, ...more });
  }

  write(): string {
    const path = join(temporaryFolder(), 'rows.json');
    writeFileSync(path, JSON.stringify({ traceEvents: [], warpglassRows: this.rows }));
    return path;
  }
}
