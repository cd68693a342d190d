/** Line icons on a 16-unit grid. */
const paths = {
  check: 'M3 8.5l3.2 3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  minus: 'M3 8h10',
  up: 'M4 10l4-4 4 4',
  down: 'M4 6l4 4 4-4',
  left: 'M10 4L6 8l4 4',
  right: 'M6 4l4 4-4 4',
  arrow: 'M3 8h10M9 4l4 4-4 4',
  search: 'M7 12A5 5 0 107 2a5 5 0 000 10zM10.7 10.7L14 14',
  copy: 'M6 6h7.5v7.5H6zM3.5 10h-1V2.5H10v1',
  download: 'M8 2v8M4.5 7L8 10.5 11.5 7M2.5 13.5h11',
  upload: 'M8 10.5v-8M4.5 5.5L8 2l3.5 3.5M2.5 13.5h11',
  file: 'M3.5 1.8H9l3.5 3.5v9h-9zM9 1.8v3.5h3.5',
  folder: 'M1.8 3.5H6l1.5 1.7h6.7v7.6H1.8z',
  trash: 'M2.5 4.2h11M6 4V2.3h4V4M4 4.2l.6 9.5h6.8l.6-9.5',
  edit: 'M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8z',
  key: 'M5 14a3 3 0 100-6 3 3 0 000 6zM7.2 8.8L13.5 2.5M11.3 4.7l1.9 1.9',
  user: 'M8 8a2.8 2.8 0 100-5.6A2.8 2.8 0 008 8zM2.8 14c.5-5 9.9-5 10.4 0',
  settings:
    'M2 5h6M12 5h2M2 11h2M8 11h6M10 7a2 2 0 100-4 2 2 0 000 4zM6 13a2 2 0 100-4 2 2 0 000 4z',
  info: 'M8 14.3A6.3 6.3 0 108 1.7a6.3 6.3 0 000 12.6zM8 7.5V11M8 5v.1',
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.1',
  error: 'M5.4 1.8h5.2l3.6 3.6v5.2l-3.6 3.6H5.4l-3.6-3.6V5.4zM8 5v3.5M8 11v.1',
  sun: 'M8 10.8a2.8 2.8 0 100-5.6 2.8 2.8 0 000 5.6zM8 1.3v1.2M8 13.5v1.2M1.3 8h1.2M13.5 8h1.2M3.3 3.3l.8.8M11.9 11.9l.8.8M3.3 12.7l.8-.8M11.9 4.1l.8-.8',
  moon: 'M13.5 9.6A5.8 5.8 0 016.4 2.5a5.8 5.8 0 107.1 7.1z',
  keyboard: 'M1.5 4h13v8.5h-13zM4.5 6.7h.1M8 6.7h.1M11.5 6.7h.1M5.5 9.8h5',
  pin: 'M5.5 2h5M6.3 2v4L4 9.5h8L9.7 6V2M8 9.5V14',
  fit: 'M2 3v10M14 3v10M4.5 8h7M6.5 6l-2 2 2 2M9.5 6l2 2-2 2',
  fold: 'M5 2.5l3 3 3-3M5 13.5l3-3 3 3M3 8h10',
  timeline: 'M2 4h6M6 8h8M2 12h2.5M7.5 12H11',
  chart: 'M2.5 2v11.5H14M5 10l3-4.5h5.5',
  code: 'M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5',
  layers: 'M2 3.5h12M2 8h8M2 12.5h4',
  compare: 'M2.5 5h10M10 2.5L12.5 5 10 7.5M13.5 11h-10M6 8.5L3.5 11 6 13.5',
  table: 'M2 3h12v10H2zM2 6.5h12M6.5 6.5V13',
  play: 'M4.5 2.8v10.4L13 8z',
  stop: 'M3.8 3.8h8.4v8.4H3.8z',
  link: 'M6.5 9.5l3-3M7.3 4.2l1-1a3.1 3.1 0 014.5 4.5l-1 1M8.7 11.8l-1 1a3.1 3.1 0 01-4.5-4.5l1-1',
};

export type IconName = keyof typeof paths;

export function Icon({ name, size = 15 }: { name: IconName; size?: number }) {
  return (
    <svg class="icon" width={size} height={size} viewBox="0 0 16 16" aria-hidden="true">
      <path
        d={paths[name]}
        fill="none"
        stroke="currentColor"
        stroke-width="1.4"
        stroke-linecap="round"
        stroke-linejoin="round"
      />
    </svg>
  );
}

export function Logo({ size = 22 }: { size?: number }) {
  return (
    <svg width={size} height={size} viewBox="0 0 24 24" aria-hidden="true">
      <rect width="24" height="24" rx="6" fill="#1766c5" />
      <path
        d="M6 7.5h7M9 12h9M6 16.5h2m3.5 0H15"
        stroke="#fff"
        stroke-width="2.4"
        stroke-linecap="round"
      />
    </svg>
  );
}
