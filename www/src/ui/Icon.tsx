import type { StageKind } from '../run/steps.js';

/** Strokes on a grid of 16. */
const PATHS = {
  alert: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01',
  check: 'M3 8.5l3.2 3.2L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  columns: 'M2 3h12v10H2zM8 3v10',
  context: 'M8 2l6 3-6 3-6-3zM2 8l6 3 6-3M2 11l6 3 6-3',
  dot: 'M8 5.5a2.5 2.5 0 100 5 2.5 2.5 0 000-5',
  down: 'M4 6l4 4 4-4',
  download: 'M8 2v8M4.5 7L8 10.5 11.5 7M3 13.5h10',
  edit: 'M2.5 13.5l.7-3L11 2.7 13.3 5l-7.8 7.8zM9.5 4.2l2.3 2.3',
  file: 'M3.5 2H9l3.5 3.5V14h-9zM9 2v3.5h3.5',
  fork: 'M5 2v12M5 10c0-3 6-1.5 6-5V2.5M9 4.5l2-2 2 2',
  info: 'M8 2a6 6 0 100 12A6 6 0 008 2M8 7.5V11M8 5v.01',
  key: 'M5 8a2.75 2.75 0 100 5.5A2.75 2.75 0 005 8M7 8.7L13 2.7M11 4.7l2 2',
  left: 'M10 4L6 8l4 4',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  model: 'M8 1.8l1.6 4.6L14.2 8 9.6 9.6 8 14.2 6.4 9.6 1.8 8l4.6-1.6z',
  pause: 'M5.5 3.5v9M10.5 3.5v9',
  play: 'M4.5 2.8v10.4L13 8z',
  plus: 'M8 3v10M3 8h10',
  right: 'M6 4l4 4-4 4',
  runner: 'M3 5.5h10V13H3zM8 5.5V2.5M6 8.5V10M10 8.5V10',
  search: 'M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9M10.3 10.3L14 14',
  split: 'M8 2v4M3 14v-4l5-4 5 4v4M8 6v8',
  stop: 'M4 4h8v8H4z',
  target: 'M8 3a5 5 0 100 10A5 5 0 008 3M8 1v4M8 11v4M1 8h4M11 8h4',
  tool: 'M5.5 4.5L2 8l3.5 3.5M10.5 4.5L14 8l-3.5 3.5',
  trash: 'M2.5 4h11M6 4V2.5h4V4M4 4l.6 9.5h6.8L12 4',
  upload: 'M8 10.5v-8M4.5 6L8 2.5 11.5 6M3 13.5h10',
};

export type IconName = keyof typeof PATHS;

export const KIND_ICONS: Readonly<Record<StageKind, IconName>> = {
  model: 'model',
  tool: 'tool',
  context: 'context',
  runner: 'runner',
  flow: 'dot',
};

export const Icon = ({ name }: { readonly name: IconName }) => (
  <svg className="icon" viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);
