import { useEffect, useState } from 'preact/hooks';
import { ApiError, get, lastFailure } from '../api/client';
import type { PageProps } from '../app/edition';
import { href } from '../app/route';
import { traceApi } from '../trace/links';
import { TraceFrame } from '../trace/trace_frame';
import { EmptyState } from '../ui/states';

const isNotFound = (thrown: unknown) => thrown instanceof ApiError && thrown.status === 404;

/** A trace's pages, until any of their requests shows that a colleague has deleted it. */
export function StoredTraceFrame(props: PageProps) {
  const id = props.params.id ?? '';
  const [gone, setGone] = useState<string>();
  useEffect(() => {
    let asking = false;
    // What was not found may also be an event, or the other trace of a comparison.
    return lastFailure.watch(() => {
      if (asking || !isNotFound(lastFailure.value)) return;
      asking = true;
      void get(traceApi(id))
        .catch((thrown) => isNotFound(thrown) && setGone(id))
        .finally(() => (asking = false));
    });
  }, [id]);
  if (gone !== id) return <TraceFrame {...props} />;
  return (
    <EmptyState title="This trace was deleted, or is in none of your projects" icon="trash">
      <a href={href('/')}>Go to the traces</a>
    </EmptyState>
  );
}
