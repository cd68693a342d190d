/** Which tracks are shown, and where. */
import type { Group, Track, Tracks } from '../api/timeline_types';
import { heading } from '../table/model';
import { counted } from '../text/format';
import { metricLabel } from '../text/metrics';

export const AXIS_HEIGHT = 26;
const PADDING = 3;

export interface Lane {
  /** A group's, a section's or a track's id. */
  key: string;
  role: 'group' | 'section' | 'track';
  title: string;
  detail: string;
  /** What is drawn in it. A device's heading shows when the device was busy. */
  track?: Track;
  /** Undefined if it cannot be folded. */
  folded?: boolean;
  pinned?: boolean;
  inSection?: boolean;
  y: number;
  height: number;
  rowHeight: number;
}

export interface Layout {
  lanes: Lane[];
  height: number;
  pinnedHeight: number;
  /** For each track, the lanes that hold it, from the outermost. All but the last are open. */
  homes: Map<string, Lane[]>;
}

export interface Arrangement {
  /** The keys of the lanes that are not folded as they would be at first. */
  toggled: string[];
  pinned: string[];
}

const sections = {
  counters: { title: 'Hardware counters', folded: false },
  nvml: { title: 'Device state', folded: true },
  others: { title: 'Other threads', folded: true },
};

/** Finds a track's section. A framework has dozens of threads that launch nothing. */
function sectionsAmong(members: Track[]): (track: Track) => keyof typeof sections | null {
  const working = new Set(
    members
      .filter(({ kind }) => kind === 'calls' || kind === 'ranges' || kind === 'marks')
      .map(({ thread }) => thread),
  );
  return ({ source, thread }) => {
    if (source === 'counters' || source === 'nvml') return source;
    return thread !== null && source !== 'user' && !working.has(thread) ? 'others' : null;
  };
}

const contents: Partial<Record<Track['kind'], string>> = {
  gpu_ranges: 'Ranges',
  ranges: 'Ranges',
  calls: 'API calls',
  marks: 'Marks',
  overheads: 'Overhead',
  cpu: 'CPU samples',
};

const seriesTitle = ({ name, source }: Track) =>
  source === 'nvml' || source === 'memory'
    ? heading(name)
    : source === 'user'
      ? name
      : metricLabel(name);

export const titleOf = (track: Track) =>
  contents[track.kind] ?? (track.kind === 'series' ? seriesTitle(track) : track.name);

/** The stream or thread whose track it is. Threads often share a name, so they show their ids. */
function ownerOf({ name, detail, thread, stream }: Track): string {
  if (thread === null) return stream === null ? '' : [name, detail].filter(Boolean).join(', ');
  // PyTorch writes "thread 12 (name)", which would be cut off before the name.
  const own = /^thread \S+ \((.+)\)$/.exec(name)?.[1] ?? name;
  return own.includes(String(thread)) ? own : `${own} ${thread}`;
}

/** Such as "GPU 1 (rank 1) · Stream 7". */
export function whereIs({ groups, tracks }: Tracks, id: string): string {
  const track = tracks.find((one) => one.id === id);
  if (!track) return '';
  const group = groups.find((one) => one.id === track.group);
  return [group?.name, ownerOf(track) || track.detail].filter(Boolean).join(' · ');
}

function trackLane(
  track: Track,
  isFolded: (key: string, atFirst: boolean) => boolean,
): Omit<Lane, 'y'> {
  const rows = track.rows ?? 1;
  const folded = rows > 1 ? isFolded(track.id, rows > 16) : undefined;
  const rowHeight = track.kind === 'series' ? 24 : track.kind === 'stream' ? 22 : 18;
  const holds = contents[track.kind];

  return {
    key: track.id,
    role: 'track',
    title: titleOf(track),
    detail: holds ? ownerOf(track) : track.detail,
    track,
    folded,
    height: (folded ? 1 : Math.max(1, rows)) * rowHeight + 2 * PADDING,
    rowHeight,
  };
}

export function layOut({ groups, tracks }: Tracks, arrangement: Arrangement): Layout {
  const layout: Layout = { lanes: [], height: 0, pinnedHeight: 0, homes: new Map() };
  const toggled = new Set(arrangement.toggled);
  const isFolded = (key: string, atFirst: boolean) => atFirst !== toggled.has(key);
  const add = (lane: Omit<Lane, 'y'>): Lane => {
    const placed = { ...lane, y: layout.height };
    layout.lanes.push(placed);
    layout.height += lane.height;
    return placed;
  };

  for (const id of new Set(arrangement.pinned)) {
    const track = tracks.find((one) => one.id === id);
    if (!track) continue;
    const lane = trackLane(track, isFolded);
    const detail = [groups.find((group) => group.id === track.group)?.name, lane.detail]
      .filter(Boolean)
      .join(' · ');
    layout.homes.set(id, [add({ ...lane, detail, pinned: true })]);
  }
  layout.pinnedHeight = layout.height;

  const addGroup = (group: Group, members: Track[]) => {
    const busy = members.find((track) => track.kind === 'busy');
    const top = add({
      key: group.id,
      role: 'group',
      title: group.name,
      detail: group.detail,
      track: busy,
      folded: isFolded(group.id, false),
      height: 30,
      rowHeight: 24,
    });
    const sectionOf = sectionsAmong(members);
    const isOther = (track: Track) => Number(sectionOf(track) === 'others');
    let section: Lane | undefined;
    for (const track of [...members].sort((a, b) => isOther(a) - isOther(b))) {
      const home = [top];
      layout.homes.set(track.id, home);
      if (top.folded || track === busy) continue;
      const name = sectionOf(track);
      if (name) {
        const key = `${group.id}.${name}`;
        if (section?.key !== key) {
          const { title, folded } = sections[name];
          const detail = counted(members.filter((one) => sectionOf(one) === name).length, 'track');
          section = add({
            key,
            role: 'section',
            title,
            detail,
            folded: isFolded(key, folded),
            height: 24,
            rowHeight: 18,
          });
        }
        home.push(section);
        if (section.folded) continue;
      }
      home.push(add({ ...trackLane(track, isFolded), inSection: !!name }));
    }
  };

  const members = new Map(groups.map((group) => [group.id, [] as Track[]]));
  for (const track of tracks)
    if (!layout.homes.has(track.id)) members.get(track.group)?.push(track);
  for (const group of groups) addGroup(group, members.get(group.id) ?? []);
  return layout;
}

/** A layout as it lies in a window of some height. */
export class Screen {
  /** Where scrolled lanes come into sight. Pins that would fill the window scroll too. */
  readonly top: number;

  constructor(
    readonly layout: Layout,
    readonly scroll: number,
    readonly height: number,
  ) {
    this.top = AXIS_HEIGHT + (layout.pinnedHeight < 0.6 * height ? layout.pinnedHeight : 0);
  }

  isFixed(lane: Lane): boolean {
    return !!lane.pinned && this.top > AXIS_HEIGHT;
  }

  yOf(lane: Lane): number {
    return AXIS_HEIGHT + lane.y - (this.isFixed(lane) ? 0 : this.scroll);
  }

  rowY(lane: Lane, row: number): number {
    return (
      this.yOf(lane) +
      PADDING +
      (lane.folded !== false || lane.role !== 'track' ? 0 : row * lane.rowHeight)
    );
  }

  /** The lanes within `margin` pixels of being seen. Pinned ones come first. */
  lanes(margin = 0): Lane[] {
    return this.layout.lanes.filter(
      (lane) =>
        this.isFixed(lane) ||
        (this.yOf(lane) + lane.height > this.top - margin && this.yOf(lane) < this.height + margin),
    );
  }

  /** The lane in which a track's events are, or would be if it were not folded. */
  laneOf(track: string): Lane | undefined {
    return this.layout.homes.get(track)?.at(-1);
  }

  rowAt(y: number): { lane: Lane; row: number } | null {
    const lane = this.lanes().find((one) => y >= this.yOf(one) && y < this.yOf(one) + one.height);
    if (!lane || y < AXIS_HEIGHT) return null;
    const rows = Math.round((lane.height - 2 * PADDING) / lane.rowHeight);
    return {
      lane,
      row: Math.max(0, Math.min(rows - 1, Math.floor((y - this.rowY(lane, 0)) / lane.rowHeight))),
    };
  }

  /** The scroll that brings a row into sight, which is the present one if it already is. */
  scrollTo(lane: Lane, row: number): number {
    const y = this.rowY(lane, row);
    if (this.isFixed(lane) || (y >= this.top && y + lane.rowHeight <= this.height))
      return this.scroll;
    return Math.max(0, this.scroll + y - (this.top + this.height) / 2);
  }
}
