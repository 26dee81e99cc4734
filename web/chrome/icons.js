import { h, svg } from '../dom.js';

// Strokes on a 16 by 16 grid.
const PATHS = {
  open: 'M2 4.5v7a1 1 0 0 0 1 1h10a1 1 0 0 0 1-1V6a1 1 0 0 0-1-1H8L6.5 3.5H3a1 1 0 0 0-1 1z',
  search: 'M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3 14 14',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  fit: 'M2.5 5.5v-3h3M10.5 2.5h3v3M13.5 10.5v3h-3M5.5 13.5h-3v-3M6 6h4v4H6z',
  fullScreen: 'M9.5 2.5h4v4M13.5 2.5 9.5 6.5M6.5 13.5h-4v-4M2.5 13.5l4-4',
  expand: 'M5 5.5l3-3 3 3M5 10.5l3 3 3-3',
  collapse: 'M5 3l3 3 3-3M5 13l3-3 3 3',
  view: 'M2 5h6M11 5h3M2 11h3M8 11h6M11 5a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0zM8 11a1.5 1.5 0 1 1-3 0 1.5 1.5 0 0 1 3 0z',
  export: 'M8 2.5v8M5 7.5l3 3 3-3M2.5 11v2.5h11V11',
  panel: 'M3 3h10a1 1 0 0 1 1 1v8a1 1 0 0 1-1 1H3a1 1 0 0 1-1-1V4a1 1 0 0 1 1-1zM9.5 3v10',
  close: 'M4 4l8 8M12 4l-8 8',
  up: 'M4 10l4-4 4 4',
  down: 'M4 6l4 4 4-4',
  back: 'M10 4 6 8l4 4',
  graph: 'M5.5 1.5h5v3h-5zM1.5 11.5h5v3h-5zM9.5 11.5h5v3h-5zM8 4.5V8M4 11.5V8h8v3.5',
  alert: 'M14 8A6 6 0 1 1 2 8a6 6 0 0 1 12 0zM8 5v3.5M8 11v.01',
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export const icon = (name) =>
  svg('svg', { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': 'true' }, svg('path', { d: PATHS[name] }));

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} [click]
 */
export const iconButton = (name, label, click) =>
  h('button', { class: 'tool', 'aria-label': label, title: label, click }, icon(name));
