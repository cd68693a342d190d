/** An option of `warpglass trace`. */
export interface FormField {
  key: string;
  kind: 'command' | 'flag' | 'list' | 'choice' | 'text';
  topic: 'command' | 'collect' | 'when' | 'file';
  /** For a choice, its words, with | between them. */
  value_name: string;
  help: string;
}

export interface Form {
  fields: FormField[];
  /** The server's working folder, and the TOML files in it. */
  folder: string;
  files: string[];
}

/** What the fields hold, by their keys. Only a list holds more than one text. */
export type Values = Partial<Record<string, string[]>>;

export interface Run {
  id: number;
  started_ms: number;
  values: Values;
  /** Null until the command runs. */
  trace: string | null;
  /** Null until it has ended. */
  status: number | null;
  stopped: boolean;
  output_bytes: number;
}

export interface Output {
  text: string;
  /** Whether its beginning is missing. */
  cut: boolean;
}
