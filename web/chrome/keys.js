// The keyboard. Keys act only while the focus is inside the element, unless it is the whole page.
import { inOrder, walk } from '../canvas/walk.js';
import { h } from '../dom.js';
import { plural } from '../format.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */

const PAN_STEP = 80;
export const ZOOM_STEP = 1.4;

/** @type {Record<string, [0 | 1, 1 | -1]>} axis and step */
const ARROWS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [1, -1], ArrowDown: [1, 1] };

/** @param {import('../picture.js').Description} selection */
function spoken({ title, detail, path, change, group, producers, consumers }) {
  const groupState = group && (group.open ? 'open group' : 'closed group');
  const links = `${plural(producers.length, 'producer')}, ${plural(consumers.length, 'consumer')}`;
  return [title, change, groupState, detail, path && `in ${path}`, links].filter(Boolean).join(', ');
}

/**
 * @param {Viewer} viewer
 * @param {KeyboardEvent} event
 * @returns {(() => unknown) | undefined}
 */
function actionFor(viewer, { key, shiftKey }) {
  const { stage, picture, panel } = viewer;
  const { scene, selected } = stage;
  const { selection } = picture;
  if (!scene) return undefined;
  const goToBox = (/** @type {number} */ box) =>
    box >= 0 && viewer.goTo({ item: scene.columns.boxItem[box] });
  if (key in ARROWS) {
    const [axis, step] = ARROWS[key];
    const distance = -step * PAN_STEP;
    if (shiftKey) return () => stage.steer((camera) => camera.pan(axis ? 0 : distance, axis ? distance : 0));
    return () => goToBox(walk(scene, selected, axis, step));
  }
  const activate = () =>
    selection?.group ? viewer.attempt(picture.toggle(selection.item, shiftKey)) : panel.follow(true);
  const zoomIn = () => stage.glide((camera) => camera.zoom(ZOOM_STEP));
  const parent = selection?.crumbs.at(-1);
  /** @type {Record<string, () => unknown>} */
  const actions = {
    Enter: activate,
    ' ': activate,
    PageDown: () => goToBox(inOrder(scene, selected, 1)),
    PageUp: () => goToBox(inOrder(scene, selected, -1)),
    Home: () => goToBox(inOrder(scene, -1, 1)),
    End: () => goToBox(inOrder(scene, scene.header.boxes, -1)),
    Backspace: () => parent && viewer.goTo({ item: parent.item }),
    Escape: () => viewer.attempt(picture.tracedToward ? picture.trace() : picture.select()),
    '+': zoomIn,
    '=': zoomIn,
    '-': () => stage.glide((camera) => camera.zoom(1 / ZOOM_STEP)),
    0: () => stage.glide((camera) => camera.fit()),
    '/': () => viewer.search.focus(),
    n: () => viewer.changes.step(1),
    p: () => viewer.changes.step(-1),
  };
  return actions[key];
}

/**
 * @param {Viewer} viewer
 * @returns {HTMLElement} a live region that names the selection
 */
export function listenForKeys(viewer) {
  const { stage, picture, signal } = viewer;
  const onKey = (/** @type {KeyboardEvent} */ event) => {
    const [target] = event.composedPath();
    const isOurs =
      target === stage.canvas || target === viewer.root || (viewer.isStandalone && target === document.body);
    const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
    const finds = (event.ctrlKey || event.metaKey) && event.key === 'f' && stage.scene;
    const action = finds ? () => viewer.search.focus() : !hasModifier && actionFor(viewer, event);
    if (!isOurs || !action) return;
    event.preventDefault();
    event.stopPropagation();
    action();
  };
  viewer.root.addEventListener('keydown', (event) => {
    onKey(event);
    // The page sees only the element as the target, and would take typing for its own shortcuts.
    if (event.target instanceof HTMLInputElement) event.stopPropagation();
  });
  document.addEventListener('keydown', (event) => event.target === document.body && onKey(event), { signal });

  const announcer = h('div', { class: 'announcer', 'aria-live': 'polite' });
  picture.addEventListener('select', () => {
    const text = picture.selection ? spoken(picture.selection) : '';
    if (announcer.textContent !== text) announcer.textContent = text;
  });
  return announcer;
}
