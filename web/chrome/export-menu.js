// Canonicalize, and every format of the core's table with the options that it takes.
import { renderPng } from '../canvas/png.js';
import { download, fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { ownSource } from '../inlined.js';
import { call } from '../worker/connection.js';
import { optionFields } from './export-options.js';
import { checkbox, field, menuButton } from './fields.js';
import { icon } from './icons.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */
/** @typedef {import('../worker/connection.js').Watch} Watch */
/**
 * @typedef {object} Format
 * @property {string} name
 * @property {string[]} extensions
 * @property {string} description
 * @property {string[]} options
 * @property {(viewer: Viewer, options: Record<string, unknown>, watch: Watch) => Promise<Blob>} [render] for one that the page makes
 */

/** @type {Format} */
const PNG = {
  name: 'png',
  extensions: ['png'],
  description: 'The picture as it is now',
  options: [],
  render: ({ stage: { scene, ink } }) => renderPng(/** @type {any} */ (scene), /** @type {any} */ (ink)),
};

/** @type {Format} */
const HTML = {
  name: 'html',
  extensions: ['html'],
  description: 'This viewer and the graph in one file',
  options: ['program', 'depth', 'direction', 'stackTraces'],
  render({ loaded, library }, options, watch) {
    const labels = { label: library.entry.label, otherLabel: library.compared?.label };
    return call('html', [loaded?.model.handle, ownSource(), { ...options, ...labels }], watch);
  },
};

/**
 * @param {Viewer} viewer
 * @param {Format} format
 * @param {Record<string, unknown>} options
 */
function save(viewer, { name, extensions, render }, options) {
  const { entry, compared, isCanonical } = viewer.library;
  const stem = (compared ?? entry).label.replace(/\.\w+(\.gz)?$/, '') + (isCanonical ? '.canonical' : '');
  // A drawing of a comparison takes both models, the older first.
  const model = options.other && viewer.loaded ? viewer.loaded.model : viewer.model;
  return viewer.messages.track(`Writing ${name}`, async (watch) => {
    const blob = await (render?.(viewer, options, watch) ?? model.export(name, options, watch));
    download(blob, `${stem}.${extensions[0]}`);
  });
}

/**
 * @param {Viewer} viewer
 * @param {HTMLElement} menu
 * @param {Format} format
 */
function showOptions(viewer, menu, format) {
  const { fields, read } = optionFields(viewer, format);
  const submit = (/** @type {Event | undefined} */ event = undefined) => {
    event?.preventDefault();
    menu.hidePopover();
    save(viewer, format, read());
  };
  if (fields.length === 0) return submit();
  const goBack = () => {
    fill(menu, formatList(viewer, menu));
    menu.querySelector('input')?.focus();
  };
  const confirm = h('button', { class: 'button primary' }, `Save as .${format.extensions[0]}`);
  fill(
    menu,
    h(
      'button',
      { class: 'item', click: goBack, 'aria-label': 'Back to the formats' },
      icon('back'),
      h('b', {}, format.name),
    ),
    h('hr'),
    h('form', { submit }, fields, confirm),
  );
  confirm.focus();
}

/**
 * @param {Viewer} viewer
 * @param {HTMLElement} menu
 */
function formatList(viewer, menu) {
  const { library } = viewer;
  const list = h('div', { class: 'formats' });
  const item = (/** @type {Format} */ format) =>
    h(
      'button',
      { class: 'item', click: () => showOptions(viewer, menu, format) },
      h('b', {}, format.name),
      h('span', { class: 'small' }, capitalized(format.description)),
    );
  viewer.attempt(call('formats', []).then((formats) => fill(list, [...formats, PNG, HTML].map(item))));
  const setCanonical = (/** @type {boolean} */ isCanonical) => viewer.adjust({ isCanonical });
  return [field('Canonicalize', checkbox(library.isCanonical, setCanonical)), h('hr'), list];
}

/** @param {Viewer} viewer */
export const exportMenu = (viewer) => menuButton('export', 'Export', (menu) => formatList(viewer, menu));
