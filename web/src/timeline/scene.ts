import type {
  EventDetail,
  EventName,
  EventsData,
  SeriesData,
  Tracks,
  Viewport,
} from '../api/timeline_types';
import type { Palette } from '../ui/canvas';
import type { Collective } from './collective';
import type { Screen } from './lanes';
import { shareAt, type Span } from './span';

/** All that one frame is drawn from. */
export interface Scene {
  view: Span;
  width: number;
  screen: Screen;
  tracks: Tracks;
  /** Perhaps for another view, while the answer for this one is on its way. */
  data: Viewport | null;
  palette: Palette;
  wallOrigin: bigint | null;
  selected: EventDetail | null;
  collective: Collective | null;
  span: Span | null;
  /** Events that fail this are dimmed. */
  matches: ((event: EventName) => boolean) | null;
}

/** Far beyond the edges a canvas loses precision, so positions stop short of there. */
export function xOf({ view, width }: Pick<Scene, 'view' | 'width'>, time: number): number {
  return Math.max(-2 * width, Math.min(3 * width, shareAt(view, time) * width));
}

export function dataOf(
  scene: Pick<Scene, 'data'>,
  track: string | undefined,
): EventsData | SeriesData | undefined {
  return scene.data?.tracks.find(({ id }) => id === track);
}
