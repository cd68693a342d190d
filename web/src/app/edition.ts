import type { ComponentChildren, ComponentType } from 'preact';

export interface PageProps {
  params: Record<string, string>;
  edition: Edition;
}

/** What differs between `warpglass view`, a team server and an exported file. */
export interface Edition {
  /** Pages by path, such as "/" or "/settings/:tab". Those of a trace, "/t/...", are built in. */
  pages: Record<string, ComponentType<PageProps>>;
  /** Links in the top bar. */
  links: { label: string; path: string }[];
  /** Wraps every page and the top bar, and may show something else instead, such as a log-in. */
  Gate?: ComponentType<{ children: ComponentChildren }>;
  /** Whether a finished trace's file may be overwritten while it is open. */
  filesChange?: boolean;
  /** Whether people name the traces. Otherwise a name is a path, of which the last part is shown. */
  namedTraces?: boolean;
  /** At the right end of the top bar, on every page. */
  Corner?: ComponentType;
}
