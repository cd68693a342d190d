/** A file's bytes, unpacked if it is gzip, without holding them all. */

const PIECE_BYTES = 1 << 20;

async function* stored(file: Blob, pieceBytes: number): AsyncGenerator<Uint8Array<ArrayBuffer>> {
  for (let at = 0; at < file.size; at += pieceBytes) {
    yield new Uint8Array(await file.slice(at, at + pieceBytes).arrayBuffer());
  }
}

/** Ends quietly where the gzip data does, since a trace that was cut short is still one. */
async function* unpacked(file: Blob): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new DecompressionStream('gzip');
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  const feed = async () => {
    for await (const piece of stored(file, 16 << 10)) await writer.write(piece);
    // A failure discards the output that is still unread. This write waits until there is none.
    await writer.write(new Uint8Array());
    await writer.close();
  };
  feed().catch(() => writer.abort().catch(() => null));
  try {
    for (;;) {
      const read = await reader.read().catch(() => null);
      if (!read || read.done) return;
      yield read.value;
    }
  } finally {
    reader.cancel().catch(() => null);
  }
}

export class Content {
  private constructor(
    private readonly file: Blob,
    readonly gzipped: boolean,
  ) {}

  static async of(file: Blob): Promise<Content> {
    const [first, second] = new Uint8Array(await file.slice(0, 2).arrayBuffer());
    return new Content(file, first === 0x1f && second === 0x8b);
  }

  pieces(): AsyncGenerator<Uint8Array> {
    return this.gzipped ? unpacked(this.file) : stored(this.file, PIECE_BYTES);
  }

  /** Fewer bytes at the end. Gzip is unpacked from its start each time. */
  async read(offset: number, bytes: number): Promise<Uint8Array> {
    if (!this.gzipped)
      return new Uint8Array(await this.file.slice(offset, offset + bytes).arrayBuffer());
    const found = new Uint8Array(bytes);
    let [at, filled] = [0, 0];
    for await (const piece of this.pieces()) {
      const wanted = piece.subarray(Math.max(0, offset - at)).subarray(0, bytes - filled);
      found.set(wanted, filled);
      filled += wanted.length;
      at += piece.length;
      if (filled === bytes) break;
    }
    return found.subarray(0, filled);
  }
}

/** A character for each byte, which is enough to look for ASCII. */
export const asText = (bytes: Uint8Array) => new TextDecoder('latin1').decode(bytes);
