import type { Edition } from '../app/edition';
import { viewEdition } from '../list/edition';
import { LaunchPage } from './launch_page';

/** The dashboard of `warpglass view --launch`. */
export const launchEdition: Edition = {
  ...viewEdition,
  pages: { ...viewEdition.pages, '/launch': LaunchPage },
  links: [...viewEdition.links, { label: 'Launch', path: '/launch' }],
};
