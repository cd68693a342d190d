import { queryString } from '../app/route';
import { Signal } from '../app/signal';
import type { Values } from './types';

/** What the form holds. Unlike other pages' state it is not in the URL, since it may hold secrets. */
export const draft = new Signal<Values | null>(null);

/** The file that was last loaded or saved. */
export const draftFile = new Signal('');

/** The draft as the body of a request. */
export const draftBody = () => queryString(draft.value ?? {}).slice(1);
