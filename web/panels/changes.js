// Every change of a comparison: its nodes by module, and what has no place in the picture.
import { isWhole } from '#edition';
import { fill, h } from '../dom.js';
import { capitalized, formatCount, plural } from '../format.js';
import { code, link, section, stack } from './parts.js';

/** @import { DataDifference, Diff, Difference } from '../../wasm/analysis-types.js' */

const SECTIONS = /** @type {const} */ (['signature', 'ranges', 'guards', 'constants', 'weights']);

/** @param {Difference | DataDifference} difference */
function describe(difference) {
  const title = h('p', {}, difference.name);
  if ('data' in difference) {
    const { elements, differing, largest } = difference.data;
    const how = differing
      ? `${formatCount(differing)} of ${plural(Number(elements), 'value')} differ, by up to ${largest}`
      : 'Its data differs';
    return h('div', {}, title, h('p', { class: 'changed' }, how));
  }
  const { before, after } = difference;
  return h(
    'div',
    {},
    title,
    before !== null && h('p', { class: 'removed' }, '− ', code(before)),
    after !== null && h('p', { class: 'added' }, '+ ', code(after)),
  );
}

/** @param {import('../viewer.js').Viewer} viewer */
async function otherChanges({ loaded, program }) {
  /** @type {Diff} */
  const diff = await loaded?.model.report('diff', { program, other: loaded.other?.handle });
  return [
    !diff.different &&
      h('p', { class: 'muted' }, 'The two compute the same. The data of their weights was not compared.'),
    diff.reshaped > 0 &&
      section('Shapes', h('p', {}, `Shapes follow in ${plural(diff.reshaped, 'more node')}.`)),
    ...SECTIONS.map((name) =>
      section(
        capitalized(name),
        stack(/** @type {(Difference | DataDifference)[]} */ (diff[name]), describe),
      ),
    ),
  ];
}

/** @type {import('./side-panel.js').Tab} */
export async function changesTab(viewer, sheet) {
  const [links, others] = await Promise.all([
    viewer.changes.links,
    isWhole
      ? otherChanges(viewer)
      : section(
          'The rest',
          h('p', { class: 'muted' }, 'fxlens diff also lists changes of ranges, guards and weights.'),
        ),
  ]);
  const row = (/** @type {import('../picture.js').Link} */ { item, title, path, change = 'changed' }) => {
    const show = () => viewer.goTo({ item }).then(() => viewer.panel.follow(true));
    return h(
      'div',
      { class: 'spread' },
      h('span', {}, link(title, show), h('span', { class: 'muted' }, ` ${path}`)),
      h('span', { class: change }, capitalized(change)),
    );
  };
  fill(sheet, section('Nodes', stack(links, row)), others);
}
