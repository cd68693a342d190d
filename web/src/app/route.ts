/** A view is all in the URL's fragment, so links work behind any proxy and in an exported file. */
export interface Route {
  path: string;
  query: URLSearchParams;
}

export type Query = Record<string, string | number | boolean | null | undefined | string[]>;

/** With its "?", or empty. Values that are empty, false or null are left out. */
export function queryString(query: Query): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    for (const one of [value].flat()) {
      if (one != null && one !== '' && one !== false)
        params.append(name, one === true ? '1' : String(one));
    }
  }
  const text = params.toString().replaceAll('%2C', ',').replaceAll('%3A', ':');
  return text && `?${text}`;
}

export function href(path: string, query: Query = {}): string {
  return `#${path}${queryString(query)}`;
}

export function parseRoute(hash: string): Route {
  const [, path, query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  return { path: path || '/', query: new URLSearchParams(query) };
}

/** The values of a pattern's parts such as ":id", or null if the path is another. */
export function matchPath(pattern: string, path: string): Record<string, string> | null {
  const wanted = pattern.split('/');
  const parts = path.split('/');
  if (wanted.length !== parts.length) return null;
  const params: Record<string, string> = {};
  for (const [index, name] of wanted.entries()) {
    const part = parts[index] ?? '';
    if (!name.startsWith(':')) {
      if (name !== part) return null;
      continue;
    }
    try {
      params[name.slice(1)] = decodeURIComponent(part);
    } catch {
      return null;
    }
  }
  return params;
}
