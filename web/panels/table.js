// A table that sorts by any column.
import { fill, h } from '../dom.js';
import { paged } from './parts.js';

/**
 * @template T
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: T) => string | number} key what it sorts by
 * @property {(row: T) => import('../dom.js').Leaf} [cell] the key, if absent
 * @property {boolean} [isNumber]
 * @property {boolean} [isUnbroken] whether a text stays on one line
 */

const naturally = new Intl.Collator('en', { numeric: true });

/** @template T */
export class Table {
  element = h('div', { class: 'table' });
  /** @type {T[]} */
  #rows = [];
  /** @type {Column<T> | undefined} */
  #sortedBy;
  #sign = 1;
  #columns;

  /** @param {Column<T>[]} columns */
  constructor(columns) {
    this.#columns = columns;
  }

  /** @param {T[]} rows */
  show(rows) {
    this.#rows = rows;
    const by = this.#sortedBy;
    /** @type {(a: any, b: any) => number} */
    const compare = by?.isNumber ? (a, b) => a - b : naturally.compare;
    const sorted = by ? rows.toSorted((a, b) => this.#sign * compare(by.key(a), by.key(b))) : rows;
    const body = h('tbody');
    const table = h(
      'table',
      {},
      h(
        'thead',
        {},
        h(
          'tr',
          {},
          this.#columns.map((column) => this.#heading(column)),
        ),
      ),
      body,
    );
    const cells = (/** @type {T} */ row) =>
      this.#columns.map(({ key, cell = key, isNumber, isUnbroken }) =>
        h('td', { class: isNumber ? 'number' : isUnbroken && 'unbroken' }, cell(row)),
      );
    fill(
      this.element,
      paged(body, sorted, (row) => h('tr', {}, cells(row)), table),
    );
  }

  /** @param {Column<T>} column */
  #heading(column) {
    const isSorted = column === this.#sortedBy;
    const sort = () => {
      this.#sign = isSorted ? -this.#sign : column.isNumber ? -1 : 1;
      this.#sortedBy = column;
      this.show(this.#rows);
      /** @type {HTMLElement} */ (this.element.querySelector('[aria-sort] button')).focus();
    };
    const order = isSorted && (this.#sign > 0 ? 'ascending' : 'descending');
    return h(
      'th',
      { class: column.isNumber && 'number', 'aria-sort': order },
      h('button', { click: sort }, column.title),
    );
  }
}
