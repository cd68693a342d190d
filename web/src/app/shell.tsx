import { Fragment } from 'preact';
import { TraceFrame } from '../trace/trace_frame';
import { IconButton } from '../ui/controls';
import { Logo } from '../ui/icon';
import { EmptyState } from '../ui/states';
import { crumb } from './crumb';
import type { Edition } from './edition';
import { href, matchPath } from './route';
import { useRoute } from './router';
import { useSignal } from './signal';
import { theme, toggleTheme } from './theme';

function ThemeButton() {
  const dark = useSignal(theme) === 'dark';
  return (
    <IconButton
      icon={dark ? 'sun' : 'moon'}
      label={dark ? 'Light theme' : 'Dark theme'}
      onClick={toggleTheme}
    />
  );
}

function Crumb() {
  const name = useSignal(crumb);
  return <span class={name ? 'crumb grow clip' : 'grow'}>{name}</span>;
}

function pageAt(path: string, edition: Edition) {
  for (const [pattern, Page] of Object.entries({
    '/t/:id': TraceFrame,
    '/t/:id/:page': TraceFrame,
    ...edition.pages,
  })) {
    const params = matchPath(pattern, path);
    if (params) return <Page params={params} edition={edition} />;
  }
  return (
    <EmptyState title="There is no such page" icon="search">
      <a href={href('/')}>Go to the start</a>
    </EmptyState>
  );
}

export function Shell({ edition }: { edition: Edition }) {
  const { path } = useRoute();
  const { Gate = Fragment, Corner, links } = edition;
  const isHere = (link: string) => path === link || path.startsWith(`${link}/`);
  return (
    <Gate>
      <div class="shell">
        <header class="top-bar">
          <a class="brand" href={href('/')}>
            <Logo />
            Warpglass
          </a>
          <nav class="tabs" aria-label="Sections">
            {links.map((link) => (
              <a
                key={link.path}
                href={href(link.path)}
                aria-current={isHere(link.path) ? 'page' : undefined}
              >
                {link.label}
              </a>
            ))}
          </nav>
          <Crumb />
          <ThemeButton />
          {Corner && <Corner />}
        </header>
        <main>{pageAt(path, edition)}</main>
      </div>
    </Gate>
  );
}
