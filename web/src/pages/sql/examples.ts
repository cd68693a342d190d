export const examples: [title: string, query: string][] = [
  [
    'Slowest launches',
    `SELECT name, end_ns - start_ns AS duration_ns, grid_x, block_x, registers, occupancy
FROM kernels
ORDER BY duration_ns DESC NULLS LAST
LIMIT 20`,
  ],
  [
    'How long launches waited',
    `SELECT name, count(*) AS launches, quantile_disc(start_ns - call_start_ns, 0.99) AS p99_wait_ns
FROM kernels
GROUP BY name
ORDER BY p99_wait_ns DESC`,
  ],
  [
    'Largest copies',
    `SELECT direction, source_memory, destination_memory, bytes, end_ns - start_ns AS duration_ns
FROM copies
ORDER BY bytes DESC
LIMIT 20`,
  ],
  [
    'Longest API calls',
    `SELECT name, thread, end_ns - start_ns AS duration_ns
FROM api_calls
WHERE depth = 0
ORDER BY duration_ns DESC NULLS LAST
LIMIT 20`,
  ],
];
