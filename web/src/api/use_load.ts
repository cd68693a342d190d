import { useCallback, useEffect, useMemo, useState } from 'preact/hooks';
import { useWait } from '../app/waiting';

export interface Load<Value> {
  /** The last answer, which stays while the next is on its way. */
  value?: Value;
  error?: Error;
  busy: boolean;
  reload: () => void;
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/**
 * Calls `load` now and whenever `inputs` change. An answer that is overtaken is dropped. `load`
 * takes no argument, so that the lint rule for hooks can check its inputs.
 */
export function useLoad<Value>(load: () => Promise<Value>, inputs: unknown[]): Load<Value> {
  // eslint-disable-next-line react-hooks/exhaustive-deps -- the callers' inputs are checked
  const question = useMemo(() => Symbol(), inputs);
  const [answered, setAnswered] = useState<symbol>();
  // Asking the same again, as polling does, is no wait.
  useWait(answered !== question);

  const [state, setState] = useState<Omit<Load<Value>, 'reload'>>({ busy: true });
  const [attempt, setAttempt] = useState(0);
  useEffect(() => {
    let wanted = true;
    const finish = (outcome: { value: Value } | { error: Error }) => {
      if (!wanted) return;
      setState({ ...outcome, busy: false });
      setAnswered(question);
    };
    setState((last) => ({ value: last.value, busy: true }));
    load().then(
      (value) => finish({ value }),
      (thrown) => finish({ error: toError(thrown) }),
    );
    return () => {
      wanted = false;
    };
    // eslint-disable-next-line react-hooks/exhaustive-deps -- `question` stands for `load`
  }, [question, attempt]);
  return { ...state, reload: useCallback(() => setAttempt((count) => count + 1), []) };
}

/** Loads again `ms` after each answer, so that a slow server never gets a queue. */
export function usePolling({ busy, reload }: Load<unknown>, ms: number | false) {
  useEffect(() => {
    if (busy || ms === false) return;
    const timer = setTimeout(reload, ms);
    return () => clearTimeout(timer);
  }, [busy, reload, ms]);
}

/** `value`, once it has stopped changing for `ms`. */
export function useSettled<Value>(value: Value, ms = 200): Value {
  const [settled, setSettled] = useState(value);
  useWait(settled !== value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), ms);
    return () => clearTimeout(timer);
  }, [value, ms]);
  return settled;
}
