/** The answers under api/team and api/uploads; docs/server.md describes them. */

export interface TeamSession {
  mode: 'team';
  version: string;
  user?: string;
  admin?: boolean;
  needs_administrator: boolean;
  open_registration: boolean;
  max_upload_bytes?: number;
  retention_ms?: number;
}

export type Role = 'viewer' | 'member' | 'owner';
export const roles: readonly Role[] = ['viewer', 'member', 'owner'];

export interface Project {
  name: string;
  role: Role;
  used_bytes: number;
  quota_bytes: number | null;
  /** What an administrator set for it: 0 for no limit, or null for the server's. */
  own_quota_bytes: number | null;
  created_ms: number;
}

export interface Member {
  name: string;
  role: Role;
}

export interface User {
  name: string;
  admin: boolean;
  disabled: boolean;
  created_ms: number;
}

export interface Invitation {
  id: number;
  project: string | null;
  role: Role;
  expires_ms: number;
}

/** What an invitation's link is good for. */
export interface Offer {
  usable: boolean;
  project?: string;
  role?: Role;
}

export interface Key {
  id: number;
  name: string;
  hint: string;
  user: string;
  project: string | null;
  created_ms: number;
  used_ms: number | null;
  revoked_ms: number | null;
}

interface ReceivedFile {
  id: string;
  name: string;
  state: 'uploading' | 'processing' | 'completed' | 'failed';
  bytes: number;
  checksum: string;
  problem: string | null;
}

export interface Upload extends ReceivedFile {
  /** The server keeps only the file's import, with its command lines masked. */
  masked: boolean;
  /** It may take more bytes even after it is completed, as a .wg file with no end does. */
  open_ended: boolean;
  /** The client's file is an earlier copy of this trace. */
  contains: boolean;
}

export interface StoredTrace extends ReceivedFile {
  file_name: string;
  project: string;
  user: string;
  live: boolean;
  viewable: boolean;
  /** It is in S3. */
  archived: boolean;
  cut_short: boolean | null;
  /** It was cut short or lost data, and so is not in the history. */
  incomplete: boolean | null;
  kernels: number | null;
  duration_ns: number | null;
  recorded_ms: number;
  created_ms: number;
  updated_ms: number;
  tags: string[];
  hosts: string[];
  gpus: string[];
}

export interface Kernel {
  id: number;
  name: string;
  traces: number;
  total_ns: number;
}

export interface KernelList {
  kernels: Kernel[];
  total: number;
  incomplete_traces: number;
}

export interface KernelRun {
  id: string;
  name: string;
  recorded_ms: number;
  calls: number;
  total_ns: number;
  mean_ns: number;
  median_ns: number;
  min_ns: number;
  max_ns: number;
  hosts: string[];
  gpus: string[];
}
