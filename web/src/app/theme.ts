import { Signal } from './signal';

export type Theme = 'light' | 'dark';

const KEY = 'warpglass-theme';
const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** Storage throws where the browser forbids it, and then a choice lasts only for the visit. */
function stored(choice?: Theme): string | null {
  try {
    if (choice) localStorage.setItem(KEY, choice);
    return localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

function preferred(): Theme {
  const choice = stored();
  if (choice === 'light' || choice === 'dark') return choice;
  return systemIsDark.matches ? 'dark' : 'light';
}

export const theme = new Signal<Theme>(preferred());

function show(next: Theme) {
  document.documentElement.dataset.theme = next;
  theme.set(next);
}

export function toggleTheme() {
  show(theme.value === 'dark' ? 'light' : 'dark');
  stored(theme.value);
}

show(theme.value);
systemIsDark.addEventListener('change', () => show(preferred()));
