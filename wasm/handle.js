import { FxlensError } from './error.js';

/** @type {FinalizationRegistry<() => void>} */
const forgotten = new FinalizationRegistry((free) => free());

/** An object in WebAssembly memory. It is freed by `dispose`, or some time after it has become garbage. */
export class Handle {
  #pointer;
  #free;

  /** @param {number} pointer @param {(pointer: number) => void} free */
  constructor(pointer, free) {
    this.#pointer = pointer;
    this.#free = free;
    forgotten.register(this, free.bind(undefined, pointer), this);
  }

  /** @param {Handle} handle */
  static pointerOf(handle) {
    if (handle.#pointer) return handle.#pointer;
    throw new FxlensError('bad-request', 'this object has been disposed');
  }

  /** Frees the object, and closes its file. What was made from it stays valid. */
  dispose() {
    if (!this.#pointer) return;
    forgotten.unregister(this);
    this.#free(this.#pointer);
    this.#pointer = 0;
  }

  [Symbol.dispose]() {
    this.dispose();
  }
}
