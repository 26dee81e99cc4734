// What covers the picture while there is none, and the notes that float over it.
import { isWhole } from '#edition';
import { fill, h } from '../dom.js';
import { capitalized } from '../format.js';
import { contentsOf } from '../panels/model.js';
import { icon, iconButton } from './icons.js';

/** @typedef {import('../worker/connection.js').Watch} Watch */

const MOST_TOASTS = 3;

export class Messages {
  #card = h('div', { class: 'card' });
  /** Shows the element's children, such as a drawing made ahead of time, until the graph is painted. */
  cover = h('div', { class: 'cover' }, h('slot'), this.#card);
  toasts = h('div', { class: 'toasts', role: 'status' });
  #progress = h('progress', { 'aria-label': 'Loading' });
  #viewer;

  /** @type {Watch} */
  loadingWatch = {
    onProgress: (fraction) => (this.#progress.value = fraction),
    onNotice: (message) => this.say(message),
  };

  /** @param {import('../viewer.js').Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    viewer.addEventListener('state', () => this.#render());
    this.cover.addEventListener('slotchange', () => this.#render());
  }

  #render() {
    const viewer = this.#viewer;
    const { state, error, library, intake, host } = viewer;
    viewer.root.classList.toggle('has-fallback', host.childElementCount > 0);
    this.cover.hidden = state === 'ready';
    this.#card.hidden = state === 'error' && error?.code === 'blocked' && host.childElementCount > 0;
    const chooser = (/** @type {string} */ label) =>
      intake.isAllowed && h('button', { class: 'button primary', click: () => intake.input.click() }, label);
    if (state === 'empty') {
      fill(
        this.#card,
        icon('graph'),
        h('p', { class: 'headline' }, 'Open a PyTorch graph'),
        h(
          'p',
          {},
          isWhole
            ? 'Drop a .pt2 archive, an FX pickle or a compile log here, or paste FX text.'
            : 'Drop a .pt2 archive here.',
        ),
        chooser('Choose files'),
        h(
          'p',
          { class: 'small' },
          'Files are read in this browser. Nothing is uploaded, and nothing in them is run.',
        ),
      );
    } else if (state === 'loading') {
      this.toasts.replaceChildren();
      this.#progress.removeAttribute('value');
      const cancel = () => (intake.isAllowed ? viewer.open([]) : viewer.cancel());
      fill(
        this.#card,
        h('p', {}, `${viewer.loaded ? 'Laying out' : 'Opening'} ${library.entry?.label ?? 'the graph'}…`),
        this.#progress,
        library.entry && h('button', { class: 'button', click: cancel }, 'Cancel'),
      );
    } else if (error) {
      const retry = () => viewer.open(library.entries, library.compared);
      fill(
        this.#card,
        icon('alert'),
        h('p', { class: 'headline' }, `Cannot show ${error.label ?? library.entry.label}`),
        h('p', { class: 'cause', role: 'alert' }, capitalized(error.message)),
        viewer.loaded?.info.graphs.length === 0 && contentsOf(viewer.loaded.info),
        !isWhole &&
          error.code === 'unrecognized' &&
          h('p', {}, 'This small edition reads only .pt2 and program JSON. FX graphs need fxlens-full.js.'),
        chooser('Choose another file') || h('button', { class: 'button', click: retry }, 'Try again'),
      );
    }
  }

  /**
   * @param {string} message
   * @param {boolean} [isError]
   */
  say(message, isError = false) {
    const dismiss = iconButton('close', 'Dismiss', () => toast.remove());
    const text = h('span', {}, /^[a-z]+ /.test(message) ? capitalized(message) : message);
    const toast = h(
      'div',
      { class: isError ? 'toast note failed' : 'toast note' },
      isError && icon('alert'),
      text,
      dismiss,
    );
    this.toasts.append(toast);
    const notes = this.toasts.querySelectorAll('.note');
    if (notes.length > MOST_TOASTS) notes[0].remove();
  }

  /**
   * Runs `work`, shows its progress if it takes long, and says why it failed.
   * @param {string} label
   * @param {(watch: Watch) => Promise<unknown>} work it can be cancelled if it takes the argument
   */
  async track(label, work) {
    const controller = new AbortController();
    const progress = h('progress', { 'aria-label': label });
    const cancel =
      work.length > 0 && h('button', { class: 'link', click: () => controller.abort() }, 'Cancel');
    const toast = h('div', { class: 'toast' }, h('span', {}, `${label}…`), progress, cancel);
    const timer = setTimeout(() => this.toasts.append(toast), 300);
    try {
      await work({
        signal: controller.signal,
        onProgress: (fraction) => (progress.value = fraction),
        onNotice: (message) => this.say(message),
      });
    } catch (thrown) {
      const { name, message } = /** @type {Error} */ (thrown);
      if (name !== 'AbortError') this.say(message, true);
    } finally {
      clearTimeout(timer);
      toast.remove();
    }
  }
}
