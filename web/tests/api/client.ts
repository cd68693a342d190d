import type { AnswerOf, Answers } from '../../src/api/answers';
import { queryString, type Query } from '../../src/app/route';
import type { Sample } from './shapes';

interface Asking {
  /** For each `{}` in the route. */
  parts?: (string | number)[];
  query?: Query;
  /** Text and bytes go as they are, and anything else as JSON. */
  body?: string | Uint8Array | object;
}

/** Asks a server, and keeps each answer. */
export class Client {
  private cookie = '';

  constructor(
    private readonly url: string,
    private readonly samples: Sample[],
    private readonly headers: Record<string, string> = {},
  ) {}

  /** Throws if the server refuses. */
  async ask<Route extends keyof Answers>(route: Route, asking: Asking = {}) {
    const { ok, answer } = await this.attempt(route, asking);
    if (!ok) throw new Error(`${route} ${JSON.stringify([asking.parts, asking.query, answer])}`);
    return answer as AnswerOf<Route>;
  }

  async attempt(route: keyof Answers, { parts = [], query = {}, body }: Asking = {}) {
    const left = [...parts];
    const [method, path = ''] = route.split(' ');
    const filled = path.replaceAll('{}', () => encodeURIComponent(left.shift() ?? ''));
    const raw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const response = await fetch(this.url + filled + queryString(query), {
      method,
      body: raw ? body : JSON.stringify(body),
      headers: {
        ...this.headers,
        Cookie: this.cookie,
        ...(!raw && { 'Content-Type': 'application/json' }),
      },
    });
    this.cookie = response.headers.get('Set-Cookie')?.split(';')[0] ?? this.cookie;
    const answer: unknown = await response.json();
    this.samples.push({ route: response.ok ? route : 'failure', answer });
    return { ok: response.ok, answer };
  }
}

/** Asks until the answer is the awaited one. The test's own time limit ends a hang. */
export async function until<Answer>(ask: () => Promise<Answer>, done: (answer: Answer) => boolean) {
  for (;;) {
    const answer = await ask();
    if (done(answer)) return answer;
    await new Promise((resume) => setTimeout(resume, 20));
  }
}
