import { Signal } from './signal';

/** The name of what is open, for the top bar and the window's title. */
export const crumb = new Signal('');
