// What the panels are made of.
import { h } from '../dom.js';
import { formatCount } from '../format.js';

/** @typedef {import('../dom.js').Child} Child */
/** @typedef {import('../dom.js').Leaf} Leaf */

const LONGEST_TEXT = 2000;
const FIRST_ROWS = 40;
const MORE_ROWS = 400;

/**
 * @param {string} label
 * @param {() => unknown} click
 */
export const link = (label, click) => h('button', { class: 'link', click }, label);

/**
 * @param {string} label
 * @param {() => unknown} click
 */
export const button = (label, click) => h('button', { class: 'button', click }, label);

/**
 * @param {string | number | null | undefined} text
 * @param {number} [longest] how much is shown until all is asked for
 * @returns {HTMLElement | null}
 */
export function code(text, longest = LONGEST_TEXT) {
  if (text == null || text === '') return null;
  const whole = String(text);
  if (whole.length <= longest) return h('code', {}, whole);
  const element = h('code', {}, `${whole.slice(0, longest)}… `);
  element.append(link('Show all', () => element.replaceChildren(whole)));
  return element;
}

/**
 * @param {string} title
 * @param {(Leaf)[]} content
 * @returns {HTMLElement | false} nothing if there is no content
 */
export const section = (title, ...content) =>
  content.some(Boolean) && h('div', {}, h('h2', { class: 'section' }, title), content);

/**
 * @param {[name: string, value: Leaf]} row
 */
const fact = ([name, value]) => [h('dt', {}, name), h('dd', {}, value)];

/**
 * @param {[name: string, value: Leaf][]} rows those without a value are left out
 * @returns {HTMLElement | false}
 */
export function facts(rows) {
  const known = rows.filter(([, value]) => value || value === 0);
  return known.length > 0 && h('dl', { class: 'facts' }, known.map(fact));
}

/**
 * @template T
 * @typedef {object} Rest Items that have not been fetched yet.
 * @property {number} total
 * @property {(first: number) => Promise<T[]>} from
 */

/**
 * Puts the first of many items into `list`, and more on request.
 * @template T
 * @param {HTMLElement} list
 * @param {T[]} items
 * @param {(item: T, index: number) => HTMLElement | HTMLElement[]} render
 * @param {HTMLElement} [around] what holds `list`
 * @param {Rest<T>} [rest]
 * @returns {HTMLElement | false}
 */
export function paged(list, items, render, around = list, rest = undefined) {
  const total = rest?.total ?? items.length;
  let shown = 0;
  const showMore = (count = MORE_ROWS) => {
    list.append(...items.slice(shown, shown + count).flatMap((item) => render(item, shown++)));
    more.textContent = `Show more (${formatCount(total - shown)} left)`;
    if (shown >= total) more.remove();
  };
  const more = link('', async () => {
    if (rest && items.length < Math.min(total, shown + MORE_ROWS)) {
      const known = items;
      items = [...known, ...(await rest.from(known.length))];
    }
    showMore();
  });
  const whole = h('div', { class: 'stack' }, around, more);
  showMore(FIRST_ROWS);
  return items.length > 0 && whole;
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T, index: number) => [name: string, value: Leaf]} toRow
 */
export const manyFacts = (items, toRow) =>
  paged(h('dl', { class: 'facts' }), items, (item, index) => fact(toRow(item, index)));

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 * @param {Rest<T>} [rest]
 */
export const stack = (items, render, rest) =>
  paged(h('div', { class: 'stack' }), items, render, undefined, rest);

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} render
 */
export const links = (items, render) => paged(h('div', { class: 'links' }), items, render);
