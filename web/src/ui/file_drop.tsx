import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button } from './controls';
import { EmptyState } from './states';

// A file that was dropped in a folder does not know of it.
const droppedPaths = new WeakMap<File, string>();

/** The file's name, after its folders if one of those was dropped or chosen. */
export const pathOf = (file: File) =>
  droppedPaths.get(file) ?? (file.webkitRelativePath || file.name);

async function filesBelow(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((done, fail) =>
      (entry as FileSystemFileEntry).file(done, fail),
    );
    droppedPaths.set(file, entry.fullPath.slice(1));
    return [file];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const files: File[] = [];
  // A folder is listed in batches, of which the last is empty.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) =>
      reader.readEntries(done, fail),
    );
    if (batch.length === 0) return files;
    for (const child of batch) files.push(...(await filesBelow(child)));
  }
}

async function droppedFiles(transfer: DataTransfer): Promise<File[]> {
  const files = [...transfer.files];
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return files;
  return (await Promise.all(entries.map(filesBelow))).flat();
}

/** While it is rendered, the whole window takes dropped files and folders. */
export function FileDrop({ title, onFiles }: { title: string; onFiles: (files: File[]) => void }) {
  const [over, setOver] = useState(false);
  const take = useRef(onFiles);
  take.current = onFiles;
  useLayoutEffect(() => {
    let depth = 0;
    const handle = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return;
      event.preventDefault();
      if (event.type === 'dragenter') depth++;
      if (event.type === 'dragleave') depth--;
      if (event.type === 'drop') {
        depth = 0;
        void droppedFiles(event.dataTransfer).then((files) => take.current(files));
      }
      setOver(depth > 0);
    };
    const types = ['dragenter', 'dragover', 'dragleave', 'drop'] as const;
    types.forEach((type) => addEventListener(type, handle));
    return () => types.forEach((type) => removeEventListener(type, handle));
  }, []);
  return over ? (
    <div class="drop-cover">
      <EmptyState title={title} icon="upload" tone="info" />
    </div>
  ) : null;
}

/** The way to the same for those who do not drag. */
export function FileButton({
  label,
  onFiles,
}: {
  label: string;
  onFiles: (files: File[]) => void;
}) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button look="primary" icon="upload" onClick={() => input.current?.click()}>
        {label}
      </Button>
      <input
        type="file"
        multiple
        hidden
        ref={input}
        onChange={({ currentTarget }) => {
          onFiles([...(currentTarget.files ?? [])]);
          currentTarget.value = '';
        }}
      />
    </>
  );
}
