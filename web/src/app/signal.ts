import { useLayoutEffect, useState } from 'preact/hooks';

/** A value that lives outside any component, and tells those who watch it of a change. */
export class Signal<Value> {
  private readonly watchers = new Set<() => void>();

  constructor(private current: Value) {}

  get value(): Value {
    return this.current;
  }

  set(value: Value) {
    if (value === this.current) return;
    this.current = value;
    this.watchers.forEach((watcher) => watcher());
  }

  /** Returns the function that ends the watch. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }
}

export function useSignal<Value>(signal: Signal<Value>): Value {
  const [, setSeen] = useState(() => signal.value);
  useLayoutEffect(() => {
    const see = () => setSeen(() => signal.value);
    see();
    return signal.watch(see);
  }, [signal]);
  return signal.value;
}
