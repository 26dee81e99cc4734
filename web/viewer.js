// Puts the parts of one viewer together, and takes it from a file to a picture.
import { listenForGestures } from './canvas/gestures.js';
import { mixInk } from './canvas/ink.js';
import { Stage } from './canvas/stage.js';
import { Changes } from './chrome/changes.js';
import { canvasControls, crumbs } from './chrome/controls.js';
import { footer } from './chrome/footer.js';
import { Intake } from './chrome/intake.js';
import { listenForKeys } from './chrome/keys.js';
import { Messages } from './chrome/messages.js';
import { Search } from './chrome/search.js';
import { toolbar } from './chrome/toolbar.js';
import { h } from './dom.js';
import { Library } from './library.js';
import { SidePanel } from './panels/side-panel.js';
import { Picture } from './picture.js';
import { pageScheme, watchPageScheme } from './theme.js';
import { holdWorker } from './worker/connection.js';

/** @typedef {'empty' | 'loading' | 'ready' | 'error'} State */
/** @typedef {import('./canvas/scene.js').ViewState & {program?: string, select?: string}} Place */

/** Dispatches `state` when that has been set, and `ink` when the colours have changed. */
export class Viewer extends EventTarget {
  library = new Library();
  /** @type {import('./library.js').Loaded | undefined} */
  loaded;
  /** @type {string | undefined} */
  program;
  /** @type {string[]} the sizes that symbols are given for statistics, as `s0=2048` */
  dims = [];
  /** @type {State} */
  state = 'empty';
  /** @type {(Error & {code?: string, label?: string}) | undefined} */
  error;
  #loading = new AbortController();
  #inkedFor = '';

  /**
   * @param {HTMLElement} host its attributes are the settings
   * @param {AbortSignal} signal ends the viewer and frees all that it holds
   */
  constructor(host, signal) {
    super();
    this.host = host;
    this.signal = signal;
    this.root = h('div', { class: 'viewer', tabindex: -1 });
    this.stage = new Stage(signal);
    this.picture = new Picture(this.stage);
    this.intake = new Intake(this);
    this.messages = new Messages(this);
    this.search = new Search(this);
    this.changes = new Changes(this);
    this.panel = new SidePanel(this);
    const { stage, picture, messages } = this;
    const drawing = h('div', { class: 'drawing' }, stage.canvas, crumbs(this), canvasControls(this));
    drawing.append(this.changes.element, stage.minimap.element, listenForKeys(this));
    const main = h('div', { class: 'main' }, h('div', { class: 'figure' }, drawing, footer(this)));
    main.append(this.panel.element, messages.cover);
    this.root.append(toolbar(this), main, messages.toasts, this.intake.input);

    listenForGestures(stage, {
      ownsWheel: () => this.isStandalone || host.matches(':focus-within, :fullscreen'),
      select: (item) => this.attempt(this.#pick(item)),
      toggle: (item, deep) => this.attempt(picture.toggle(item, deep), 'Laying out'),
    });
    holdWorker(signal);
    watchPageScheme(host, () => this.applyTheme(), signal);
    this.applyTheme();
    signal.addEventListener('abort', () => this.#unload());
  }

  get isStandalone() {
    return this.host.hasAttribute('standalone');
  }

  /** What the panels describe: in a comparison, the newer model. */
  get model() {
    const { model, other } = /** @type {import('./library.js').Loaded} */ (this.loaded);
    return other ?? model;
  }

  /** @param {number} [item] */
  async #pick(item) {
    await this.picture.select(item === undefined ? undefined : { item });
    if (this.picture.selection) this.panel.follow(!this.picture.selection.group);
  }

  applyTheme() {
    const theme = this.host.getAttribute('theme');
    const scheme = theme === 'light' || theme === 'dark' ? theme : pageScheme(this.host);
    this.root.dataset.scheme = scheme;
    if (!this.picture.palette) return;
    const ink = mixInk(this.picture.palette, scheme, getComputedStyle(this.host));
    if (JSON.stringify(ink) === this.#inkedFor) return;
    this.#inkedFor = JSON.stringify(ink);
    this.stage.ink = ink;
    this.stage.invalidate();
    this.dispatchEvent(new Event('ink'));
  }

  /**
   * @param {State} state
   * @param {unknown} [error]
   */
  setState(state, error) {
    this.state = this.root.dataset.state = state;
    this.error = /** @type {Error | undefined} */ (error);
    this.dispatchEvent(new Event('state'));
  }

  /**
   * Sees a user's action through: shows that it is under way, and why it failed.
   * @param {Promise<unknown>} work
   * @param {string} [label]
   */
  attempt(work, label = 'Working') {
    return this.messages.track(label, () => work);
  }

  /** @param {import('./picture.js').Address} address */
  goTo(address) {
    return this.attempt(this.picture.goTo(address));
  }

  #unload() {
    this.#loading.abort();
    this.picture.close();
    this.loaded = undefined;
  }

  cancel() {
    this.#unload();
    this.setState('error', new Error('Opening was cancelled.'));
  }

  /**
   * @param {import('./library.js').Entry[]} entries
   * @param {import('./library.js').Entry} [compared]
   * @param {Place & {file?: string}} [place]
   */
  open(entries, compared, { file, ...place } = {}) {
    const chosen = Math.max(
      0,
      entries.findIndex(({ label }) => label === file),
    );
    this.library = Object.assign(new Library(), { entries, compared, chosen });
    return this.load(place);
  }

  /**
   * Shows the same file another way. If that fails, the picture comes back as it was, with the reason.
   * @param {Partial<Pick<Library, 'compared' | 'isCanonical' | 'collapsesLogs'>>} settings
   */
  async adjust(settings) {
    const { library, program } = this;
    const before = { ...library };
    Object.assign(library, settings);
    await this.load('compared' in settings ? {} : { program });
    const { error } = this;
    if (!error || this.library !== library) return;
    Object.assign(library, before);
    await this.load({ program });
    this.messages.say(`${error.label ?? library.entry.label}: ${error.message}`, true);
  }

  /**
   * Loads the library's choice.
   * @param {Place} [place]
   */
  async load(place = {}) {
    this.#unload();
    if (!this.library.entry) return this.setState('empty');
    const { signal } = (this.#loading = new AbortController());
    this.setState('loading');
    try {
      this.loaded = await this.library.load({ signal, ...this.messages.loadingWatch });
    } catch (error) {
      if (!signal.aborted) this.setState('error', error);
      return;
    }
    await this.draw(place);
  }

  /** @param {Place} [place] what the attributes do not decide, or what overrides them */
  async draw({ program, select, ...state } = {}) {
    const { loaded, host, picture } = this;
    if (!loaded) return;
    const setting = (/** @type {string} */ name) => host.getAttribute(name) || undefined;
    this.program = program ?? setting('program') ?? loaded.programs[0];
    const options = {
      depth: setting('depth'),
      direction: setting('direction'),
      module: setting('module'),
      ...state,
    };
    this.dims = [];
    this.setState('loading');
    try {
      await picture.open(loaded.model, { ...options, program: this.program, other: loaded.other?.handle });
      if (select) await picture.goTo({ key: select });
    } catch (error) {
      if (/** @type {Error} */ (error).name !== 'AbortError') this.setState('error', error);
      return;
    }
    this.applyTheme();
    this.stage.paintNow();
    this.setState('ready');
  }
}
