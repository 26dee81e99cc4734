// The hash and the check of a file. Both may read much of it, so they wait to be asked.
import { fill, h } from '../dom.js';
import { capitalized, plural } from '../format.js';
import { button, code, section, stack } from './parts.js';

/** @param {import('../../wasm/analysis-types.js').Check} check */
function findings({ problems, notes, imports, unjudged }) {
  const sentences = (/** @type {string[]} */ texts, /** @type {string} */ style) =>
    stack(texts, (text) => h('p', { class: style }, capitalized(text)));
  return [
    h('b', {}, problems.length > 0 ? plural(problems.length, 'problem') : 'No problem was found.'),
    sentences(
      problems.map(({ message }) => message),
      'removed',
    ),
    sentences(
      notes.map(({ message }) => message),
      'muted',
    ),
    section(
      'Its pickles would import',
      stack(imports, ({ name, entry, ordinary }) =>
        h(
          'div',
          { class: 'spread' },
          code(name),
          h('span', { class: ordinary ? 'small' : 'removed' }, ordinary ? entry : `unusual, in ${entry}`),
        ),
      ),
    ),
    section('Not judged', sentences(unjudged, 'muted')),
  ];
}

/** @param {import('../viewer.js').Viewer} viewer */
export function auditSections(viewer) {
  /** @type {(label: string, name: string, render: (report: any) => import('../dom.js').Child) => HTMLElement} */
  const onDemand = (label, name, render) => {
    const result = h('div', { class: 'stack', role: 'status' });
    const run = () =>
      viewer.messages.track('Reading', async (watch) =>
        fill(result, render(await viewer.model.report(name, {}, watch))),
      );
    return h('div', { class: 'stack' }, h('div', {}, button(label, run)), result);
  };
  return [
    section('Hash', onDemand('Hash what it computes', 'hash', code)),
    section('Check', onDemand('Check the whole file', 'check', findings)),
  ];
}
