// What floats over the canvas: breadcrumbs, zoom, and the ways out of a trace or an isolation.
import { fill, h } from '../dom.js';
import { icon, iconButton } from './icons.js';
import { ZOOM_STEP } from './keys.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */

/** @param {Viewer} viewer */
export function crumbs(viewer) {
  const { picture } = viewer;
  const list = h('div', {
    class: 'cluster crumbs',
    role: 'group',
    'aria-label': 'Breadcrumbs',
    hidden: true,
  });
  const render = () => {
    const { selection } = picture;
    list.hidden = !selection?.crumbs.length;
    if (!selection) return;
    const crumb = (/** @type {import('../picture.js').Link} */ { item, title, path }) =>
      h(
        'button',
        {
          title: path,
          'aria-current': item === selection.item && 'true',
          click: () => viewer.goTo({ item }),
        },
        title,
      );
    fill(list, [...selection.crumbs, selection].map(crumb));
    list.scrollLeft = list.scrollWidth;
  };
  picture.addEventListener('select', render);
  viewer.addEventListener('state', render);
  return list;
}

/** @param {Viewer} viewer */
export function canvasControls(viewer) {
  const { stage, picture } = viewer;
  /** @type {(label: string, work: () => Promise<unknown>) => HTMLElement} */
  const exit = (label, work) =>
    h(
      'button',
      { class: 'cluster chip', hidden: true, click: () => viewer.attempt(work()) },
      label,
      icon('close'),
    );
  const endTrace = exit('End trace', () => picture.trace());
  const endIsolation = exit('Show everything', () => picture.isolate());
  picture.addEventListener('scene', () => {
    endTrace.hidden = !picture.tracedToward;
    endIsolation.hidden = !picture.scene?.header.state.isolate?.length;
  });
  const setDepth = (/** @type {string} */ depth) => () =>
    viewer.attempt(picture.set({ depth }), 'Laying out');
  const groups = h(
    'div',
    { class: 'cluster' },
    iconButton('expand', 'Open all groups', setDepth('all')),
    iconButton('collapse', 'Back to the overview', setDepth('auto')),
  );
  picture.addEventListener('scene', () => (groups.hidden = !picture.scene?.header.maxDepth));
  return h(
    'div',
    { class: 'controls' },
    h(
      'div',
      { class: 'cluster' },
      iconButton('minus', 'Zoom out', () => stage.glide((camera) => camera.zoom(1 / ZOOM_STEP))),
      iconButton('plus', 'Zoom in', () => stage.glide((camera) => camera.zoom(ZOOM_STEP))),
      iconButton('fit', 'Fit', () => stage.glide((camera) => camera.fit())),
    ),
    groups,
    endTrace,
    endIsolation,
  );
}
