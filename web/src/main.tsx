import { render } from 'preact';
import { get } from './api/client';
import { toError } from './api/use_load';
import { Shell } from './app/shell';
import { launchEdition } from './launch/edition';
import { takeLaunchKey } from './launch/key';
import { viewEdition } from './list/edition';
import { exportEdition, readExport } from './offline/edition';
import './styles/index.css';
import { teamEdition } from './team/edition';
import { ErrorState } from './ui/states';

const editions = {
  view: viewEdition,
  export: exportEdition,
  team: teamEdition,
};

async function start(root: HTMLElement) {
  try {
    takeLaunchKey();
    readExport();
    const session = await get('api/session');
    const edition =
      session.mode === 'view' && session.launch ? launchEdition : editions[session.mode];
    render(<Shell edition={edition} />, root);
  } catch (thrown) {
    render(<ErrorState error={toError(thrown)} retry={() => location.reload()} />, root);
  }
}

const root = document.getElementById('app');
if (root) void start(root);
