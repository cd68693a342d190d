import type { Edition } from '../app/edition';
import { AccountMenu, Gate } from './gate';
import { HistoryPage } from './history_page';
import { SettingsPage } from './settings_page';
import { StoredTraceFrame } from './stored_trace';
import { TracesPage } from './traces_page';
import { UploadsPage } from './uploads_page';

export const teamEdition: Edition = {
  pages: {
    '/': TracesPage,
    '/t/:id': StoredTraceFrame,
    '/t/:id/:page': StoredTraceFrame,
    '/uploads': UploadsPage,
    '/history': HistoryPage,
    '/settings': SettingsPage,
    '/settings/:tab': SettingsPage,
  },
  links: [
    { label: 'Traces', path: '/' },
    { label: 'Uploads', path: '/uploads' },
    { label: 'History', path: '/history' },
    { label: 'Settings', path: '/settings' },
  ],
  namedTraces: true,
  Gate,
  Corner: AccountMenu,
};
