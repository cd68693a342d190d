/**
 * The colours of data, which are the same in both themes and all carry dark text. Those with a
 * meaning build on Paul Tol's "light" scheme, and stay apart under colour blindness. Shades within
 * a family only tell neighbouring names apart.
 */
import type { EventName } from '../api/timeline_types';

export const INK = '#111820';

export const workColors = {
  kernel: '#77aadd',
  communication: '#44bb99',
  copy: '#ee8866',
  memset: '#eedd88',
};

export const idleCauses: Record<string, { color: string; label: string; meaning: string }> = {
  launch: {
    color: '#99ddff',
    label: 'Launch',
    meaning: 'The host was still launching the next work.',
  },
  host: { color: '#c4992e', label: 'Host code', meaning: 'The host was running other code.' },
  sync: {
    color: '#ffaabb',
    label: 'Sync',
    meaning: 'The host had waited for the GPU, so nothing was queued.',
  },
  copy: { color: '#ee8866', label: 'Copy', meaning: 'The host was in a copy.' },
  allocation: {
    color: '#eedd88',
    label: 'Allocation',
    meaning: 'The host was allocating or freeing memory.',
  },
  dependency: {
    color: '#44bb99',
    label: 'Dependency',
    meaning: 'The work waited for another stream, device or rank.',
  },
  host_function: {
    color: '#cc66ff',
    label: 'Host function',
    meaning: 'The stream waited for a function that it had been told to run on the host.',
  },
  value_wait: {
    color: '#55eedd',
    label: 'Wait for a value',
    meaning: 'The stream waited for a value in memory, or for a semaphore.',
  },
  module_load: {
    color: '#bbcc33',
    label: 'Module load',
    meaning: 'Code was being loaded or compiled.',
  },
  profiler: { color: '#aa99dd', label: 'Profiler', meaning: 'Profiling itself took this time.' },
  unknown: { color: '#868686', label: 'Unknown', meaning: 'The trace shows no cause.' },
};

export function idleCause(cause: string) {
  return (
    (Object.hasOwn(idleCauses, cause) && idleCauses[cause]) || {
      color: '#868686',
      label: cause,
      meaning: '',
    }
  );
}

const families = {
  kernel: [workColors.kernel, '#5e9be0', '#9cc7f2', '#8c9fe8', '#6bb9e0', '#adb8f2'],
  range: ['#8fd0b8', '#b5d68f', '#74c4b4', '#cfd58a', '#a3d3a2', '#d8cb96'],
  operator: ['#c5b2e8', '#d6b6e2', '#b7aee6', '#dcc5ee', '#cfa9d8'],
  python: ['#d5cdbd', '#c8c4b4', '#ddd3b8', '#c9cdbf'],
  call: ['#aeb9c9', '#bfc8d6', '#a2b0c3'],
};

export function shadeOf(family: keyof typeof families, name: string): string {
  let hash = 2166136261;
  for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 16777619);
  const shades = families[family];
  return shades[(hash >>> 8) % shades.length] ?? '';
}

function callColor(name: string): string {
  if (/Synchronize|clFinish|clWaitFor/.test(name)) return idleCause('sync').color;
  if (/Memcpy|(Read|Write|Copy|Map)Buffer/.test(name)) return workColors.copy;
  if (/Malloc|Alloc|Free|CreateBuffer|ReleaseMem/.test(name)) return idleCause('allocation').color;
  return shadeOf('call', name);
}

/** Whether a kernel's name sounds like communication. The server's views have the exact rule. */
export const communicates = (name: string) =>
  /^(?!triton_)[^<(]*([nr]ccl|msccl|shmem|multimem|userbuffers|deep_ep|pplx|cross_device_reduce|(?<![a-z])all_?(reduce|gather|to_?all)|reduce_?scatter)/i.test(
    name.replace('(anonymous namespace)::', ''),
  );

export function eventColor({ kind, name }: Pick<EventName, 'kind' | 'name'>): string {
  switch (kind) {
    case 'kernel':
    case 'graph':
      return communicates(name) ? workColors.communication : shadeOf('kernel', name);
    case 'copy':
    case 'migration':
      return workColors.copy;
    case 'memset':
      return workColors.memset;
    case 'busy':
      return workColors.kernel;
    case 'call':
      return callColor(name);
    case 'idle':
      return idleCause(name).color;
    case 'cpu':
      return name === 'blocked' ? '#c9ced8' : '#93a3ba';
    case 'overhead':
      return idleCause('profiler').color;
    case 'operator':
    case 'python':
      return shadeOf(kind, name);
    default:
      return shadeOf('range', name);
  }
}

/** The parts of the view `ledger`, from the bottom of the stack up. */
export const memoryParts = (
  [
    ['parameter', 'Parameters', '#2b72cf', 'The model’s weights.'],
    ['gradient', 'Gradients', '#99ddff', 'The gradients of the weights.'],
    ['optimizer', 'Optimizer state', '#8844aa', 'What the optimizer keeps from step to step.'],
    ['activation', 'Activations', '#44bb99', 'Tensors of the forward and backward passes.'],
    ['other_tensor', 'Other tensors', '#eedd88', 'Tensors of none of the other kinds.'],
    ['earlier_tensor', 'Earlier tensors', '#c4992e', 'Tensors from before the recording.'],
    ['graph_pool', 'Graph pools', '#cc66ff', 'Memory that is set aside for CUDA graphs.'],
    ['library', 'Libraries', '#228855', 'What a process with tensors allocated besides them.'],
    ['buffer', 'Buffers', '#77aadd', 'Allocations of a process with no recorded tensors.'],
    ['fragmented', 'Fragmented', '#ee8866', 'Unused, in segments that PyTorch cannot give back.'],
    ['cached', 'Cached', '#bcc6dc', 'Unused, in segments that PyTorch can give back.'],
    ['context', 'Context', '#868686', 'What the driver takes for a process.'],
    ['other_process', 'Other processes', '#ffaabb', 'Memory of processes outside the trace.'],
    ['unexplained', 'Unexplained', '#7a5a3a', 'The rest of what NVML reports. It may be negative.'],
  ] as const
).map(([name, label, color, meaning]) => ({ column: `${name}_bytes`, label, color, meaning }));
