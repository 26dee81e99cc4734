import { h } from '../dom.js';
import { code, paged } from './parts.js';

/** @typedef {import('./node.js').NodeReport} NodeReport */

/** @param {NodeReport} node */
function fieldsOf(node) {
  /** @type {Map<string, string | null>} */
  const fields = new Map(node.target ? [['target', node.target]] : []);
  node.arguments.forEach(({ name, text }, index) => fields.set(name ?? `${index}`, text));
  node.inputs.forEach(({ type }, index) => fields.set(`input ${index}`, type));
  node.outputs.forEach(({ type }, index) => fields.set(`output ${index}`, type));
  return fields;
}

/**
 * @param {NodeReport} before
 * @param {NodeReport} after
 */
export function sideBySide(before, after) {
  const [old, now] = [fieldsOf(before), fieldsOf(after)];
  // Values may have other names in the two models, and that is no change.
  const [oldNames, newNames] = [before, after].map((node) => node.arguments.flatMap(({ values }) => values));
  const renamed = new Map(oldNames.map((name, index) => [name, newNames[index]]));
  const row = (/** @type {string} */ name) => {
    const differs =
      old.get(name)?.replace(/\w+/g, (word) => renamed.get(word) ?? word) !== (now.get(name) ?? undefined);
    const cells = [
      h('td', { class: differs && 'removed' }, code(old.get(name))),
      h('td', { class: differs && 'added' }, code(now.get(name))),
    ];
    return h('tr', {}, h('th', { scope: 'row' }, name), cells);
  };
  const heading = h(
    'tr',
    {},
    ['Field', 'Old', 'New'].map((title) => h('th', { scope: 'col' }, title)),
  );
  const body = h('tbody', {});
  const table = h('table', { class: 'sides' }, h('thead', {}, heading), body);
  return paged(body, [...new Set([...old.keys(), ...now.keys()])], row, table);
}
