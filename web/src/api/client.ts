import { queryString, type Query } from '../app/route';
import { Signal } from '../app/signal';
import type { AnswerOf, Answers, Method, PathOf } from './answers';

/** `status` is 0 if no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** The latest refusal or failure of any request, for a log-in gate to watch for 401. */
export const lastFailure = new Signal<ApiError | null>(null);

function failure(status: number, body = ''): ApiError {
  let message =
    status === 0
      ? 'The server does not answer. Is it still running?'
      : `The server answered with status ${status}.`;
  try {
    message = (JSON.parse(body) as Partial<Answers['failure']>).error ?? message;
  } catch {
    // A proxy's error page is no JSON, and its status says enough.
  }
  const error = new ApiError(status, message);
  lastFailure.set(error);
  return error;
}

/** The second secret of `view --launch`. It goes only to the routes that need it. */
export const launchKey = new Signal('');

async function request(url: string, init?: RequestInit): Promise<Response> {
  const headers = new Headers(init?.headers);
  if (url.startsWith('api/launch'))
    headers.set('Authorization', `Bearer ${encodeURIComponent(launchKey.value)}`);
  const response = await fetch(url, { ...init, headers }).catch(() => Promise.reject(failure(0)));
  if (!response.ok) throw failure(response.status, await response.text());
  return response;
}

let substitute: ((path: string, query: Query) => unknown) | undefined;

/** From now on `answer` stands in for the server, as in an exported file. */
export function answerWith(answer: (path: string, query: Query) => unknown) {
  substitute = answer;
}

export const isOffline = () => substitute !== undefined;

/** Paths are relative, such as "api/traces": the page's own URL holds the token. */
export async function get<Path extends PathOf<'GET'>>(path: Path, query: Query = {}) {
  type Answer = AnswerOf<`GET ${Path}`>;
  if (substitute) return substitute(path, query) as Answer;
  return (await request(path + queryString(query))).json() as Promise<Answer>;
}

function requestWith(method: string, url: string, body?: string | object): Promise<Response> {
  if (typeof body !== 'object') return request(url, { method, body });
  return request(url, {
    method,
    body: JSON.stringify(body),
    headers: { 'Content-Type': 'application/json' },
  });
}

/** An object goes as JSON, and a string as it is. */
export async function send<M extends Method, Path extends PathOf<M>>(
  method: M,
  path: Path,
  body?: string | object,
  query: Query = {},
) {
  const response = await requestWith(method, path + queryString(query), body);
  return response.json() as Promise<AnswerOf<`${M} ${Path}`>>;
}

export async function postForFile(url: string, body: string): Promise<Blob> {
  return (await requestWith('POST', url, body)).blob();
}

/** Through XMLHttpRequest, since fetch reports no progress. */
export function sendFile<M extends Method, Path extends PathOf<M>>(
  method: M,
  path: Path,
  query: Query,
  file: Blob,
  onProgress: (sentBytes: number) => void,
  signal?: AbortSignal,
) {
  type Answer = AnswerOf<`${M} ${Path}`>;
  return new Promise<Answer>((done, fail) => {
    const xhr = new XMLHttpRequest();
    xhr.open(method, path + queryString(query));
    xhr.setRequestHeader('Content-Type', 'application/octet-stream');
    xhr.upload.onprogress = (event) => onProgress(event.loaded);
    xhr.onerror = () => fail(failure(0));
    xhr.onload = () => {
      if (xhr.status >= 300) fail(failure(xhr.status, xhr.responseText));
      else done(JSON.parse(xhr.responseText) as Answer);
    };
    const abort = () => xhr.abort();
    signal?.addEventListener('abort', abort);
    xhr.onabort = () => fail(new Error('It was cancelled.'));
    xhr.onloadend = () => signal?.removeEventListener('abort', abort);
    xhr.send(file);
  });
}

export function saveFile(name: string, content: Blob) {
  const link = document.createElement('a');
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
