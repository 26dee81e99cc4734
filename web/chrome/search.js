// Search as you type: a combobox over the core's `search`, with the hits marked in the picture.
import { fill, h } from '../dom.js';
import { capitalized, formatCount, plural } from '../format.js';
import { icon } from './icons.js';

const HINT = 'Words must all match. Narrow with op: name: module: dtype: shape:2x16, or use /regex/.';
const HIGHLIGHT_DELAY_MS = 120;

export class Search {
  #input = h('input', {
    type: 'search',
    role: 'combobox',
    placeholder: 'Search',
    'aria-label': 'Search the graph',
    'aria-controls': 'hits',
    'aria-expanded': 'false',
    'aria-autocomplete': 'list',
    autocomplete: 'off',
    autocapitalize: 'off',
    spellcheck: 'false',
  });
  #list = h('div', { id: 'hits', role: 'listbox', 'aria-label': 'Hits', tabindex: -1 });
  #summary = h('p', { class: 'summary', role: 'status' }, HINT);
  #results = h('div', { class: 'results', hidden: true }, this.#list, this.#summary);
  element = h('div', { class: 'search' }, icon('search'), this.#input, this.#results);
  /** @type {import('../picture.js').Link[]} */
  #hits = [];
  #active = -1;
  #searching = Promise.resolve();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #highlighting;
  #viewer;

  /** @param {import('../viewer.js').Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    const input = this.#input;
    input.oninput = () => this.#searchSoon();
    input.onfocus = input.onclick = () => this.#setOpen(true);
    input.onblur = () => this.#setOpen(false);
    input.onkeydown = (event) => this.#onKey(event);
    this.#results.onmousedown = (event) => event.preventDefault();
    viewer.addEventListener('state', () => {
      input.value = '';
      this.#show([], HINT);
    });
  }

  focus() {
    this.#input.focus();
    this.#input.select();
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.#results.hidden = !isOpen;
    this.#input.ariaExpanded = String(isOpen && this.#hits.length > 0);
  }

  /** One search runs at a time, and those that typing has overtaken are skipped. */
  #searchSoon() {
    const query = this.#input.value;
    clearTimeout(this.#highlighting);
    this.#searching = this.#searching.then(() =>
      query === this.#input.value ? this.#search(query.trim()) : undefined,
    );
  }

  /** @param {string} query */
  async #search(query) {
    const { picture } = this.#viewer;
    try {
      const { total, hits } = query ? await picture.ask('search', { query }) : { total: 0, hits: [] };
      const count =
        total > hits.length ? `The first ${hits.length} of ${formatCount(total)} hits` : plural(total, 'hit');
      this.#show(hits, query ? count : HINT);
      this.#highlighting = setTimeout(
        () => this.#viewer.attempt(picture.highlight(query)),
        HIGHLIGHT_DELAY_MS,
      );
    } catch (error) {
      this.#show([], capitalized(/** @type {Error} */ (error).message));
    }
    this.#setOpen(this.#input.matches(':focus'));
  }

  /**
   * @param {import('../picture.js').Link[]} hits
   * @param {string} summary
   */
  #show(hits, summary) {
    this.#hits = hits;
    this.#active = -1;
    this.#input.removeAttribute('aria-activedescendant');
    this.#summary.textContent = summary;
    this.#list.hidden = hits.length === 0;
    const options = hits.map(({ title, detail, path, key }, index) =>
      h(
        'div',
        { id: `hit-${index}`, role: 'option', click: () => this.#choose(index) },
        h('b', {}, title),
        h('code', {}, detail),
        h('span', {}, path || (key !== title && key)),
      ),
    );
    fill(this.#list, options);
  }

  /** @param {number} index */
  #activate(index) {
    this.#list.children[this.#active]?.removeAttribute('aria-selected');
    this.#active = index;
    const option = this.#list.children[index];
    option.ariaSelected = 'true';
    option.scrollIntoView({ block: 'nearest' });
    this.#input.setAttribute('aria-activedescendant', option.id);
  }

  /** @param {number} index */
  async #choose(index) {
    this.#activate(index);
    this.#setOpen(false);
    await this.#viewer.goTo({ item: this.#hits[index].item });
    this.#viewer.panel.follow(false);
  }

  /** @param {KeyboardEvent} event */
  async #onKey(event) {
    const { key, shiftKey } = event;
    if (key === 'Escape') {
      this.#input.value = '';
      this.#searchSoon();
      this.#viewer.stage.canvas.focus();
    }
    if (key !== 'ArrowDown' && key !== 'ArrowUp' && key !== 'Enter') return;
    event.preventDefault();
    await this.#searching;
    const count = this.#hits.length;
    if (count === 0) return;
    const next =
      key === 'ArrowUp' || shiftKey
        ? (Math.max(this.#active, 0) + count - 1) % count
        : (this.#active + 1) % count;
    // Once the list has closed, Enter goes on to the next hit.
    if (key === 'Enter') return this.#choose(this.#results.hidden || this.#active < 0 ? next : this.#active);
    this.#setOpen(true);
    this.#activate(next);
  }
}
