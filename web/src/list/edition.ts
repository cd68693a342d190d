import type { Edition } from '../app/edition';
import { Opener } from './opener';
import { TraceList } from './trace_list';

/** The dashboard of `warpglass view`. */
export const viewEdition: Edition = {
  pages: { '/': TraceList },
  filesChange: true,
  links: [{ label: 'Traces', path: '/' }],
  Corner: Opener,
};
