import { isWhole } from '#edition';
import { h } from '../dom.js';
import { toEntry } from '../library.js';
import { checkbox, field, menuButton, select } from './fields.js';
import { chooseFile } from './intake.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */
/** @typedef {[string, string][]} Choices */

/** @type {Choices} */
const DIRECTIONS = [
  ['down', 'Top to bottom'],
  ['right', 'Left to right'],
];
/** @type {Choices} */
const THEMES = [
  ['auto', 'As the system'],
  ['light', 'Light'],
  ['dark', 'Dark'],
];
/** @type {Choices} */
const COLOURINGS = [
  ['family', 'Operator family'],
  ['flops', 'FLOPs'],
  ['parameters', 'Parameters'],
  ['bytes', 'Weight bytes'],
  ['activations', 'Activation memory'],
  ['operators', 'Operator count'],
  ['data', 'Numbers from a file…'],
];
const SHORTCUTS = [
  ['Arrows', 'Walk the graph'],
  ['Enter', 'Open or close a group'],
  ['Ctrl + wheel', 'Zoom'],
  ['0', 'Fit'],
  ['/', 'Search'],
];

/** @param {Viewer} viewer */
export function colourField(viewer) {
  const { picture } = viewer;
  const colour = async (/** @type {string} */ by, /** @type {File | undefined} */ file = undefined) => {
    await picture.colour({ by, data: await file?.text(), dim: viewer.dims });
    control.value = by;
  };
  const control = select(COLOURINGS, picture.colouring.by, (by) => {
    control.value = picture.colouring.by;
    if (by === 'data') chooseFile((file) => viewer.attempt(colour(by, file)), '.json,.csv');
    else viewer.attempt(colour(by));
  });
  return field('Colour by', control);
}

/** @param {Viewer} viewer */
function comparison(viewer) {
  const { library } = viewer;
  const compare = (/** @type {import('../library.js').Entry | undefined} */ compared) =>
    viewer.adjust({ compared });
  /** @type {(label: string, click: () => void) => HTMLElement} */
  const action = (label, click) => h('button', { class: 'item', click }, label);
  if (library.compared) return action('End the comparison', () => compare(undefined));
  return [
    library.entries.length === 2 &&
      action(`Compare with ${library.entries[1 - library.chosen].label}`, () =>
        compare(library.entries[1 - library.chosen]),
      ),
    action('Compare with a file…', () => chooseFile((file) => compare(toEntry(file)))),
  ];
}

/** @param {Viewer} viewer */
function content(viewer) {
  const { picture, library, host } = viewer;
  if (!picture.scene) return [];
  const { state, maxDepth } = picture.scene.header;
  const set = (/** @type {import('../canvas/scene.js').ViewState} */ settings) =>
    viewer.attempt(picture.set(settings), 'Laying out');
  /** @type {Choices} */
  const depths = [
    ['auto', 'Overview'],
    ['0', 'None'],
  ];
  for (let depth = 1; depth < maxDepth; depth++) depths.push([`${depth}`, `${depth} deep`]);
  depths.push(['all', 'All']);
  const depth = Number(state.depth) >= maxDepth ? 'all' : String(state.depth);
  const setLogs = (/** @type {boolean} */ collapsesLogs) => viewer.adjust({ collapsesLogs });
  const logsTensors = viewer.loaded?.info.graphs.some(({ operators }) =>
    Object.keys(operators).some((target) => /auto_functionalized|inplace_log/.test(target)),
  );
  const setTheme = (/** @type {string} */ theme) => host.setAttribute('theme', theme);
  return [
    maxDepth > 0 &&
      field(
        'Open groups',
        select(depths, depth, (depth) => set({ depth })),
      ),
    field(
      'Direction',
      select(DIRECTIONS, String(state.direction), (direction) => set({ direction })),
    ),
    isWhole && !library.compared && colourField(viewer),
    viewer.isStandalone && field('Theme', select(THEMES, host.getAttribute('theme') ?? 'auto', setTheme)),
    field(
      'Assertions and size arithmetic',
      checkbox(Boolean(state.details), (details) => set({ details })),
    ),
    isWhole &&
      (logsTensors || library.collapsesLogs) &&
      field('Collapse tensor logs', checkbox(library.collapsesLogs, setLogs)),
    viewer.intake.isAllowed && [h('hr'), comparison(viewer)].flat(),
    h('hr', { class: 'for-keyboards' }),
    h(
      'dl',
      { class: 'shortcuts for-keyboards' },
      SHORTCUTS.map(([keys, effect]) => [h('dt', {}, effect), h('dd', {}, h('kbd', {}, keys))]),
    ),
  ];
}

/** @param {Viewer} viewer */
export const viewMenu = (viewer) => menuButton('view', 'View', () => content(viewer));
