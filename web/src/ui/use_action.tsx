import { useState } from 'preact/hooks';
import { toError } from '../api/use_load';
import { sentence } from '../text/names';
import { Notice } from './layout';

/** `run` does something on the server, and `notice` then says what went wrong. */
export function useAction() {
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: Error }>({});
  const run = (action: () => Promise<unknown>) => {
    setState({ busy: true });
    action().then(
      () => setState({}),
      (thrown) => setState({ error: toError(thrown) }),
    );
  };
  const notice = error && <Notice tone="error">{sentence(error.message)}</Notice>;
  return { run, busy, error, notice };
}
