// Under the canvas: the legend, and how much of the program is drawn.
import { fill, h, styled } from '../dom.js';
import { formatCount, plural } from '../format.js';

/** @param {import('../viewer.js').Viewer} viewer */
export function footer(viewer) {
  const { picture, stage } = viewer;
  const legend = h('ul', { class: 'legend', 'aria-label': 'Legend', tabindex: 0 });
  const count = h('span', { class: 'count' });
  const details = h('button', {
    class: 'link',
    hidden: true,
    title: 'Assertions and size arithmetic',
    click: () => viewer.attempt(picture.set({ details: !picture.scene?.header.state.details })),
  });

  const render = () => {
    const { scene, ink } = stage;
    if (!scene || !ink) return;
    const {
      legend: { title, entries },
      operators,
      hidden,
      state,
    } = scene.header;
    const swatch = (/** @type {number} */ style) =>
      styled(h('i'), { background: ink.styles[style].fill, 'border-color': ink.styles[style].stroke });
    fill(
      legend,
      h('li', { class: 'title' }, title),
      entries.map(({ style, label }) => h('li', {}, swatch(style), label)),
    );
    count.textContent = plural(operators, 'operator');
    details.hidden = hidden === 0;
    details.textContent = state.details
      ? `Hide ${formatCount(hidden)} checks and sizes`
      : `Show ${formatCount(hidden)} hidden`;
  };
  picture.addEventListener('scene', render);
  viewer.addEventListener('ink', render);
  return h('div', { class: 'footer' }, legend, count, details);
}
