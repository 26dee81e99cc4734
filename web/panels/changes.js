// Every change of a comparison, by module.
import { fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { link, section, stack } from './parts.js';

/** @type {import('./side-panel.js').Tab} */
export async function changesTab(viewer, sheet) {
  const links = await viewer.changes.links;
  const row = (/** @type {import('../picture.js').Link} */ { item, title, path, change = 'changed' }) => {
    const show = () => viewer.goTo({ item }).then(() => viewer.panel.follow(true));
    return h(
      'div',
      { class: 'spread' },
      h('span', {}, link(title, show), h('span', { class: 'muted' }, ` ${path}`)),
      h('span', { class: change }, capitalized(change)),
    );
  };
  fill(sheet, section('Nodes', stack(links, row)));
}
