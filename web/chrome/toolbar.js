import { exportMenu } from '#edition';
import { fill, h } from '../dom.js';
import { select } from './fields.js';
import { iconButton } from './icons.js';
import { viewMenu } from './view-menu.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */

/**
 * @param {string} label
 * @param {string[]} names
 * @param {number} chosen
 * @param {(index: number) => void} onChoose
 */
function switcher(label, names, chosen, onChoose) {
  const element = select(
    names.map((name, index) => [`${index}`, name]),
    `${chosen}`,
    (index) => onChoose(Number(index)),
  );
  element.ariaLabel = label;
  return element;
}

/**
 * The name of the file, and switchers where there are several files or programs.
 * @param {Viewer} viewer
 */
function title(viewer) {
  const [file, program] = [h('span', { class: 'file' }), h('span', { class: 'program' })];
  // A switcher is remade only when its choices change, or it would lose the focus while it is used.
  /** @type {unknown[]} */
  let shown = [];
  viewer.addEventListener('state', () => {
    const { library, loaded } = viewer;
    const { entries, entry, compared } = library;
    if (shown[0] !== library || shown[1] !== compared) {
      const choose = (/** @type {number} */ index) => {
        library.chosen = index;
        viewer.load();
      };
      const name =
        entries.length > 1
          ? switcher(
              'File',
              entries.map(({ label }) => label),
              library.chosen,
              choose,
            )
          : h('b', {}, entry?.label ?? 'fxlens');
      fill(file, name, compared && [h('span', { class: 'versus' }, '→'), h('b', {}, compared.label)]);
    }
    if (shown[2] !== loaded) {
      const names = loaded?.programs ?? [];
      const choose = (/** @type {number} */ index) => viewer.draw({ program: names[index] });
      fill(
        program,
        names.length > 1 && switcher('Program', names, names.indexOf(viewer.program ?? ''), choose),
      );
    }
    shown = [library, compared, loaded];
  });
  return h('div', { class: 'title' }, file, program);
}

/** @param {Viewer} viewer */
export function toolbar(viewer) {
  const { host, intake, root } = viewer;
  const open = iconButton('open', 'Open files', () => intake.input.click());
  const fullScreen = iconButton('fullScreen', 'Full screen', () =>
    viewer.attempt(host.matches(':fullscreen') ? document.exitFullscreen() : host.requestFullscreen()),
  );
  fullScreen.hidden = !document.fullscreenEnabled;
  fullScreen.classList.add('for-guests');
  viewer.addEventListener('state', () => {
    open.hidden = !intake.isAllowed;
    if (viewer.state === 'ready') return;
    for (const menu of root.querySelectorAll(':popover-open'))
      /** @type {HTMLElement} */ (menu).hidePopover();
  });
  viewer.search.element.classList.add('needs-graph');
  return h(
    'div',
    { class: 'toolbar' },
    open,
    title(viewer),
    viewer.search.element,
    viewMenu(viewer),
    exportMenu(viewer),
    viewer.panel.toggle,
    fullScreen,
  );
}
