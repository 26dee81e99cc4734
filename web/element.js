// The <fx-lens> element. Importing this module defines it in a browser, and does nothing elsewhere.
import { readPlace, keepPlaceInUrl } from './location.js';
import { toEntry } from './library.js';
import { styleSheet } from './styles/sheet.js';
import { Viewer } from './viewer.js';

/** @typedef {Blob | BufferSource | URL | string} Source a string is a URL */
/**
 * @typedef {object} Selection
 * @property {string} key what `select` takes: a node's name or a module's path
 * @property {string} kind
 * @property {string} title
 * @property {string} path the module that holds it
 */

const LOADING_ATTRIBUTES = ['src', 'compare', 'label', 'compare-label'];
const DRAWING_ATTRIBUTES = ['program', 'module', 'depth', 'direction'];
const ATTRIBUTES = [...LOADING_ATTRIBUTES, ...DRAWING_ATTRIBUTES, 'theme', 'panels', 'height', 'standalone'];
const PROPERTIES = ATTRIBUTES.filter((name) => name !== 'compare-label' && name !== 'standalone');

const Base = globalThis.HTMLElement ?? class {};

/** Dispatches `fx-ready`, `fx-error` (`detail.message`) and `fx-select` (`detail` is the selection). */
export class FxLensElement extends Base {
  static observedAttributes = ATTRIBUTES;

  #shadow = this.attachShadow({ mode: 'open' });
  #life = new AbortController();
  /** @type {Viewer | undefined} */
  #viewer;
  /** @type {Set<string>} attributes that have changed and are not yet acted on */
  #changed = new Set();
  #hasBeenSeen = false;
  /** @type {import('./library.js').Library | undefined} files that did not come from attributes */
  #given;

  connectedCallback() {
    // A property that was set before the element was defined hides the accessor.
    for (const [name, value] of Object.entries(this).filter(([name]) => PROPERTIES.includes(name))) {
      Reflect.deleteProperty(this, name);
      Reflect.set(this, name, value);
    }
    this.#start().applyTheme();
  }

  disconnectedCallback() {
    // A move within the page disconnects and connects in one go, and should keep the picture.
    queueMicrotask(() => {
      if (this.isConnected || !this.#viewer) return;
      if (!this.hasAttribute('src')) this.#given = this.#viewer.library;
      this.#life.abort();
      this.#viewer = undefined;
      this.#shadow.replaceChildren();
      this.setAttribute('state', 'empty');
    });
  }

  /** @param {string} name */
  attributeChangedCallback(name, /** @type {unknown} */ before, /** @type {unknown} */ after) {
    if (before === after) return;
    if (name === 'height') {
      const height = this.getAttribute('height') ?? '';
      this.style.height = Number(height) ? `${height}px` : height;
    } else this.#schedule(name);
  }

  #start() {
    if (this.#viewer) return this.#viewer;
    const { signal } = (this.#life = new AbortController());
    const viewer = (this.#viewer = new Viewer(this, signal));
    this.#shadow.adoptedStyleSheets = [styleSheet()];
    this.#shadow.append(viewer.root);
    viewer.addEventListener('state', () => {
      this.setAttribute('state', viewer.state);
      if (viewer.state === 'ready') this.#announce('fx-ready', { label: viewer.library.entry.label });
      if (viewer.error) this.#announce('fx-error', { message: viewer.error.message });
    });
    /** @type {string | undefined} */
    let announcedKey;
    viewer.picture.addEventListener('select', () => {
      if (announcedKey !== this.selection?.key) this.#announce('fx-select', this.selection);
      announcedKey = this.selection?.key;
    });
    keepPlaceInUrl(viewer);
    viewer.setState(this.getAttribute('src') ? 'loading' : 'empty');

    this.#hasBeenSeen = viewer.isStandalone;
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.some((entry) => entry.isIntersecting)) return;
        observer.disconnect();
        this.#hasBeenSeen = true;
        viewer.intake.warmUp();
        this.#applyChanges();
      },
      { rootMargin: '200px' },
    );
    observer.observe(this);
    signal.addEventListener('abort', () => observer.disconnect());
    this.#changed.clear();
    if (this.hasAttribute('src')) this.#schedule('src');
    else if (this.#given) viewer.open(this.#given.entries, this.#given.compared);
    this.#given = undefined;
    return viewer;
  }

  /**
   * @param {string} type
   * @param {unknown} [detail]
   */
  #announce(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail, bubbles: true, composed: true }));
  }

  /** @param {string} attribute */
  #schedule(attribute) {
    this.#changed.add(attribute);
    const affectsPicture = LOADING_ATTRIBUTES.includes(attribute) || DRAWING_ATTRIBUTES.includes(attribute);
    if (affectsPicture && this.#viewer?.state === 'ready') this.setAttribute('state', 'loading');
    queueMicrotask(() => this.#applyChanges());
  }

  #applyChanges() {
    const viewer = this.#viewer;
    if (!viewer || !this.#hasBeenSeen) return;
    const changed = this.#changed;
    this.#changed = new Set();
    if (changed.has('panels') || changed.has('standalone')) viewer.panel.reset();
    if (LOADING_ATTRIBUTES.some((name) => changed.has(name))) {
      const [src, compare, label, compareLabel] = LOADING_ATTRIBUTES.map((name) => this.getAttribute(name));
      const entries = src ? [toEntry(src, label)] : changed.has('src') ? [] : viewer.library.entries;
      this.#open(viewer, entries, compare ? toEntry(compare, compareLabel) : undefined);
    } else if (DRAWING_ATTRIBUTES.some((name) => changed.has(name))) viewer.draw();
  }

  /**
   * @param {Viewer} viewer
   * @param {import('./library.js').Entry[]} entries
   * @param {import('./library.js').Entry} [compared]
   */
  #open(viewer, entries, compared) {
    const isFirst = viewer.library.entries.length === 0;
    return viewer.open(entries, compared, viewer.isStandalone && isFirst ? readPlace() : {});
  }

  /**
   * Shows files that have no URL, or several with a switcher. The element must be in a document.
   * @param {Source | Source[]} sources
   * @param {{compare?: Source}} [options] a newer model to compare with
   * @returns {Promise<void>} once the graph is painted
   */
  async open(sources, { compare } = {}) {
    if (!this.isConnected) throw new Error('Add the element to a document before opening a file in it.');
    const viewer = this.#start();
    this.#hasBeenSeen = true;
    for (const name of [...LOADING_ATTRIBUTES, ...DRAWING_ATTRIBUTES]) this.#changed.delete(name);
    const entries = Array.isArray(sources)
      ? sources.map((source) => toEntry(source))
      : [toEntry(sources, this.getAttribute('label'))];
    await this.#open(
      viewer,
      entries,
      compare ? toEntry(compare, this.getAttribute('compare-label')) : undefined,
    );
    if (viewer.error) throw viewer.error;
  }

  /** @returns {Selection | null} */
  get selection() {
    const selection = this.#viewer?.picture.selection;
    if (!selection) return null;
    const { key, kind, title, path } = selection;
    return { key, kind, title, path };
  }

  /**
   * Selects a node or a module, opens the groups around it and brings it on screen.
   * @param {string | null} key null clears the selection
   * @returns {Promise<boolean>} false if there is no such key, or no graph
   */
  async select(key) {
    const picture = await this.#whenDrawn();
    if (key !== null) return picture?.goTo({ key }) ?? false;
    await picture?.select();
    return Boolean(picture);
  }

  /**
   * Opens or closes a group.
   * @param {string} key
   * @returns {Promise<boolean>} false if there is no such group
   */
  async toggle(key) {
    const picture = await this.#whenDrawn();
    if (!(await picture?.goTo({ key })) || !picture?.selection?.group) return false;
    await picture.toggle(picture.selection.item);
    return true;
  }

  /** Shows the whole graph. */
  fit() {
    this.#viewer?.stage.glide((camera) => camera.fit());
  }

  /**
   * Where the selection is, in the viewport's coordinates: for a tooltip or a guided tour.
   * @returns {DOMRect | null}
   */
  getSelectionRect() {
    const stage = this.#viewer?.stage;
    if (!stage?.scene || stage.selected < 0) return null;
    const { x, y, width, height } = stage.camera.toScreen(stage.scene.rect(stage.selected));
    const canvas = stage.canvas.getBoundingClientRect();
    return new DOMRect(canvas.x + x, canvas.y + y, width, height);
  }

  /** Loads now, in view or not. */
  async #whenDrawn() {
    const viewer = this.#viewer;
    this.#hasBeenSeen = true;
    this.#applyChanges();
    while (viewer?.state === 'loading' && !viewer.signal.aborted) {
      await new Promise((resolve) => {
        viewer.addEventListener('state', resolve, { once: true });
        viewer.signal.addEventListener('abort', resolve);
      });
    }
    return viewer?.state === 'ready' && !viewer.signal.aborted ? viewer.picture : undefined;
  }
}

for (const name of PROPERTIES) {
  Object.defineProperty(FxLensElement.prototype, name, {
    get() {
      return this.getAttribute(name);
    },
    set(value) {
      if (value == null) this.removeAttribute(name);
      else this.setAttribute(name, value);
    },
  });
}

if (globalThis.customElements && !customElements.get('fx-lens'))
  customElements.define('fx-lens', FxLensElement);
