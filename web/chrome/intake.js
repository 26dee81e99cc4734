// The ways a file comes in: picked, dropped or pasted.
import { h } from '../dom.js';
import { toEntry } from '../library.js';
import { call } from '../worker/connection.js';

const byName = new Intl.Collator('en', { numeric: true });

/**
 * @param {(file: File) => void} onChoose
 * @param {string} [accept]
 */
export function chooseFile(onChoose, accept) {
  const input = h('input', { type: 'file', accept });
  input.onchange = () => input.files?.[0] && onChoose(input.files[0]);
  input.click();
}

export class Intake {
  input = h('input', { type: 'file', multiple: true, hidden: true, 'aria-label': 'Graph files' });
  #viewer;

  /** @param {import('../viewer.js').Viewer} viewer */
  constructor(viewer) {
    this.#viewer = viewer;
    const { root, signal } = viewer;
    this.input.onchange = () => {
      this.#take([...(this.input.files ?? [])]);
      this.input.value = '';
    };
    const holdsFiles = (/** @type {DragEvent} */ event) =>
      this.isAllowed && event.dataTransfer?.types.includes('Files');
    root.ondragover =
      root.ondragleave =
      root.ondrop =
        (event) => {
          if (!holdsFiles(event)) return;
          event.preventDefault();
          root.classList.toggle('is-dropping', event.type === 'dragover');
          if (event.type === 'drop') this.#take([...(event.dataTransfer?.files ?? [])]);
        };
    document.addEventListener('paste', (event) => this.#paste(event), { signal });
  }

  /** An element that a page has given a file shows that file only. */
  get isAllowed() {
    return this.#viewer.isStandalone || !this.#viewer.host.hasAttribute('src');
  }

  /** Starts the worker, so that it is ready by the time a file has been chosen. */
  warmUp() {
    // Opening a file reports the same failure, where the user can see it.
    call('start', []).catch(() => {});
  }

  /** @param {ClipboardEvent} event */
  #paste(event) {
    const { host, isStandalone } = this.#viewer;
    const isTyping = event.composedPath()[0] instanceof HTMLInputElement;
    if (isTyping || !this.isAllowed || !(isStandalone || host.matches(':focus-within'))) return;
    const files = [...(event.clipboardData?.files ?? [])];
    const text = event.clipboardData?.getData('text/plain');
    if (files.length === 0 && text?.trim()) files.push(new File([text], 'pasted text'));
    event.preventDefault();
    this.#take(files);
  }

  /** @param {File[]} files */
  #take(files) {
    if (files.length === 0) return;
    files.sort((a, b) => byName.compare(a.name, b.name));
    this.#viewer.open(files.map((file) => toEntry(file)));
    this.#viewer.host.dispatchEvent(new Event('fx-open'));
  }
}
