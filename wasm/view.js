import { Collector } from './core.js';
import { Handle } from './handle.js';
import { parseJson } from './json.js';

/** A picture of one program that remembers which groups are open. docs/view-protocol.md lists its commands. */
export class View extends Handle {
  #core;

  /** @param {import('./core.js').Core} core @param {number} pointer */
  constructor(core, pointer) {
    super(pointer, core.exports.view_free);
    this.#core = core;
  }

  /** @param {string} command @param {object} [options] */
  call(command, options = {}) {
    const answer = new Collector();
    // An option that is false is not passed, but `set` must tell false from absent.
    const stated =
      'details' in options && options.details === false ? { ...options, details: 'false' } : options;
    this.#core.callNow([command, stated, answer], (call) =>
      this.#core.exports.view_call(Handle.pointerOf(this), call),
    );
    return answer.bytes();
  }

  /** @param {string} command @param {object} [options] */
  json(command, options) {
    return parseJson(this.call(command, options));
  }
}
