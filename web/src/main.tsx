import { render } from 'preact';
import { get } from './api/client';
import type { Session } from './api/types';
import { toError } from './api/use_load';
import type { Edition } from './app/edition';
import { Shell } from './app/shell';
import { viewEdition } from './list/edition';
import { exportEdition, readExport } from './offline/edition';
import './styles/index.css';
import { teamEdition } from './team/edition';
import { ErrorState } from './ui/states';

const editions: Partial<Record<Session['mode'], Edition>> = {
  view: viewEdition,
  export: exportEdition,
  team: teamEdition,
};

async function start(root: HTMLElement) {
  try {
    readExport();
    const { mode } = await get<Session>('api/session');
    render(<Shell edition={editions[mode] ?? viewEdition} />, root);
  } catch (thrown) {
    render(<ErrorState error={toError(thrown)} retry={() => location.reload()} />, root);
  }
}

const root = document.getElementById('app');
if (root) void start(root);
