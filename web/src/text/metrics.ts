import { inert } from './names';

/** Plain words for the series and counters that are collected by default. */
const labels: [RegExp, string][] = [
  [/^gpu__time_duration\.sum$/, 'Duration'],
  [/^l1tex__data_pipe_lsu_wavefronts\.avg\.pct/, 'L1 use'],
  [/^sm__cycles_active\.avg\.pct/, 'SMs active'],
  [/^sm__warps_active(_realtime)?\.avg\.pct/, 'Occupancy'],
  [/^sm__inst_executed(_realtime)?\.avg\.pct/, 'Instruction issue'],
  [/^sm__pipe_tensor_cycles_active(_realtime)?\.avg\.pct/, 'Tensor pipes'],
  [/^dram__bytes\.sum\.pct/, 'DRAM use'],
  [/^dram__bytes_read\.sum(\.per_second)?$/, 'DRAM read'],
  [/^dram__bytes_write\.sum(\.per_second)?$/, 'DRAM write'],
  [/^lts__t_bytes\.sum(\.per_second)?$/, 'L2 traffic'],
  [/^lts__t_sectors\.avg\.pct/, 'L2 use'],
  [/^lts__t_sector_hit_rate\.pct$/, 'L2 hit rate'],
  [/lts__average_t_sector_hit_rate_realtime\.pct$/, 'L2 hit rate, raw'],
  [/^pcie__read_bytes\.sum(\.per_second)?$/, 'PCIe read'],
  [/^pcie__write_bytes\.sum(\.per_second)?$/, 'PCIe write'],
  [/^nvlrx__bytes\.sum(\.per_second)?$/, 'NVLink received'],
  [/^nvltx__bytes\.sum(\.per_second)?$/, 'NVLink sent'],
  [/^cpu_utilization$/, 'CPU use'],
];

/** Any other metric keeps CUPTI's name. */
export function metricLabel(name: string): string {
  return labels.find(([pattern]) => pattern.test(name))?.[1] ?? inert(name);
}
