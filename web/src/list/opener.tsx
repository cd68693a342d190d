import { useState } from 'preact/hooks';
import { sendFile } from '../api/client';
import { toError } from '../api/use_load';
import { href } from '../app/route';
import { navigate } from '../app/router';
import { formatBytes } from '../text/format';
import { inert } from '../text/names';
import { traceHref } from '../trace/links';
import { IconButton, Progress } from '../ui/controls';
import { FileButton, FileDrop } from '../ui/file_drop';

interface Transfer {
  file: File;
  sentBytes: number;
  error?: string;
}

/** Sends dropped or chosen files to the server, and then shows them. */
export function Opener() {
  const [transfers, setTransfers] = useState<Transfer[]>([]);
  const update = (file: File, change: Partial<Transfer>) =>
    setTransfers((all) => all.map((one) => (one.file === file ? { ...one, ...change } : one)));
  const forget = (file: File) => setTransfers((all) => all.filter((one) => one.file !== file));

  async function open(files: File[]) {
    setTransfers((all) => [...all, ...files.map((file) => ({ file, sentBytes: 0 }))]);
    const ids: string[] = [];
    for (const file of files) {
      try {
        const { id } = await sendFile(
          'POST',
          'api/traces',
          { name: file.name },
          file,
          (sentBytes) => update(file, { sentBytes }),
        );
        ids.push(id);
        forget(file);
      } catch (thrown) {
        update(file, { error: toError(thrown).message });
      }
    }
    const [only] = ids;
    if (only !== undefined) navigate(ids.length === 1 ? traceHref(only) : href('/'));
  }

  return (
    <>
      <FileDrop title="Drop to open" onFiles={(files) => void open(files)} />
      <FileButton label="Open" onFiles={(files) => void open(files)} />
      <div class="transfers" aria-live="polite">
        {transfers.slice(0, 5).map(({ file, sentBytes, error }, index) => (
          <div key={index} class="transfer">
            <div class="row">
              <strong class="grow clip">{inert(file.name)}</strong>
              {error ? (
                <IconButton icon="close" label="Dismiss" onClick={() => forget(file)} />
              ) : (
                <span class="faint">
                  {formatBytes(sentBytes)} of {formatBytes(file.size)}
                </span>
              )}
            </div>
            {error ? (
              <p role="alert">{inert(error)}</p>
            ) : (
              <Progress label="Sending" share={sentBytes / (file.size || 1)} />
            )}
          </div>
        ))}
      </div>
    </>
  );
}
