import { parseJson } from '../../wasm/json.js';
import { call, create } from './connection.js';

/** @typedef {import('./connection.js').Watch} Watch */
/** @typedef {Record<string, unknown>} Options */

/** A model in the worker. It is freed, and its calls end, when its signal aborts. */
export class RemoteModel {
  #hasOneProgram = false;

  /**
   * @param {number} handle
   * @param {AbortSignal} signal
   */
  constructor(handle, signal) {
    this.handle = handle;
    this.signal = signal;
  }

  /**
   * @param {Blob | string} source a string is a URL
   * @param {Watch & {signal: AbortSignal}} watch
   */
  static async load(source, watch) {
    const located = typeof source === 'string' ? new URL(source, document.baseURI).href : source;
    return new RemoteModel(await create('load', [located], watch), watch.signal);
  }

  async describe() {
    /** @type {import('../../wasm/types.js').Info} */
    const info = await this.report('info');
    this.#hasOneProgram = info.graphs.length === 1;
    return info;
  }

  /**
   * In a comparison, `program` may name a program of the other file only.
   * @param {Options} options
   */
  #own(options) {
    return this.#hasOneProgram && !options.other ? { ...options, program: undefined } : options;
  }

  /** @param {Watch} [watch] */
  #within(watch) {
    return { ...watch, signal: watch?.signal ? AbortSignal.any([this.signal, watch.signal]) : this.signal };
  }

  /**
   * @param {string} pass
   * @param {Options} options
   * @param {Watch} [watch]
   */
  async transform(pass, options, watch) {
    const within = this.#within(watch);
    return new RemoteModel(await create('transform', [this.handle, pass, options], within), within.signal);
  }

  /**
   * @param {string} name
   * @param {Options} [options]
   * @param {Watch} [watch]
   */
  async report(name, options = {}, watch = undefined) {
    return parseJson(await call('report', [this.handle, name, this.#own(options)], this.#within(watch)));
  }

  /**
   * @param {string} format
   * @param {Options} options
   * @param {Watch} [watch]
   * @returns {Promise<Blob>}
   */
  export(format, options, watch) {
    return call('export', [this.handle, format, this.#own(options)], this.#within(watch));
  }
}
