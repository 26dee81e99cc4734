// The WebAssembly instance, and the other side of wasm/bridge.c.
import { compileWasm } from '#platform';
import { FxlensError, statusCodes } from './error.js';

/** @import { Source } from './source.js' */
/** @typedef {Uint8Array | ArrayBuffer | WebAssembly.Module | URL} WasmSource */

/**
 * @typedef {object} Channel Where one call's output goes.
 * @property {(chunk: Uint8Array) => void} [write] The chunk is borrowed.
 * @property {(length: number) => void} [expect] Of all chunks together.
 * @property {(message: string) => void} [notice]
 */

/**
 * @typedef {'call_new' | 'allocate' | 'release' | 'status' | 'message' | 'load' | 'transform' | 'model_free'
 *   | 'formats' | 'report' | 'export_begin' | 'report_begin' | 'job_step' | 'job_progress' | 'job_free' | 'view_open'
 *   | 'view_call' | 'view_free' | '_initialize'} ExportName
 */

const [OK, PENDING, IO_FAILED] = /** @type {const} */ (['ok', 'pending', 'io']).map((code) =>
  statusCodes.indexOf(code),
);
const decoder = new TextDecoder();

export class Core {
  /** @type {Map<number, Source>} */
  #sources = new Map();
  #lastSourceId = 0;
  /** @type {Map<number, Channel & { strings: number }>} */
  #calls = new Map();
  /** @type {{ error: unknown } | undefined} */
  #thrown;
  exports =
    /** @type {Record<ExportName, (...args: number[]) => number> & { memory: WebAssembly.Memory }} */ ({});

  /** @param {WebAssembly.Module} module */
  static async instantiate(module) {
    const core = new Core();
    const imports = { host: core.#host(), env: { emscripten_notify_memory_growth() {} } };
    core.exports = /** @type {Core['exports']} */ ((await WebAssembly.instantiate(module, imports)).exports);
    core.exports._initialize();
    return core;
  }

  /** @returns {Record<string, (...args: number[]) => number | void>} */
  #host() {
    /** @param {number} id */
    const source = (id) => /** @type {Source} */ (this.#sources.get(id));
    return {
      read: (id, offset, pointer, length) =>
        this.#guarded(IO_FAILED, () =>
          source(id).read(offset, this.#bytes(pointer, length)) ? OK : PENDING,
        ),
      prefetch: (id, offset, length) => source(id).want?.(offset, length),
      close: (id) => this.closeSource(id),
      parse_float: (pointer, length) => Number(decoder.decode(this.#bytes(pointer, length))),
      write: (call, pointer, length) =>
        this.#guarded(0, () => (this.#calls.get(call >>> 0)?.write?.(this.#bytes(pointer, length)), 1)),
      expect: (call, length) =>
        this.#guarded(0, () => (this.#calls.get(call >>> 0)?.expect?.(length >>> 0), 1)),
      notice: (call, pointer) =>
        this.#guarded(0, () => (this.#calls.get(call >>> 0)?.notice?.(this.#string(pointer)), 1)),
    };
  }

  /**
   * An exception must not unwind through C, which would leak. It is thrown again once the call has returned.
   * @param {number} failure
   * @param {() => number} action
   */
  #guarded(failure, action) {
    try {
      return action();
    } catch (error) {
      this.#thrown ??= { error };
      return failure;
    }
  }

  /** @param {number} pointer @param {number} [length] */
  #bytes(pointer, length) {
    return new Uint8Array(this.exports.memory.buffer, pointer >>> 0, length && length >>> 0);
  }

  /** @param {number} pointer */
  #string(pointer) {
    const bytes = this.#bytes(pointer);
    return decoder.decode(bytes.subarray(0, bytes.indexOf(0)));
  }

  /** Whether the last call succeeded; false when it waits for bytes. Throws when it failed. */
  settle() {
    const thrown = this.#thrown;
    this.#thrown = undefined;
    if (thrown) throw thrown.error;
    const status = this.exports.status();
    if (status === OK || status === PENDING) return status === OK;
    throw new FxlensError(statusCodes[status], this.#string(this.exports.message()));
  }

  /** @param {Source} source */
  addSource(source) {
    this.#sources.set(++this.#lastSourceId, source);
    return this.#lastSourceId;
  }

  /** @param {number} id */
  closeSource(id) {
    this.#sources.get(id)?.close?.();
    this.#sources.delete(id);
  }

  /**
   * Copies a request into WebAssembly memory, where it stays until `endCall`.
   * @param {string} name
   * @param {object} options Those that are undefined, null or false are left out; an array repeats its name.
   * @param {Channel} channel
   * @param {{ other?: number, attachmentId?: number }} [objects]
   */
  beginCall(name, options, channel, { other = 0, attachmentId = 0 } = {}) {
    const pairs = Object.entries(options).flatMap(([key, value]) =>
      (value === false ? [] : [value ?? []].flat()).map(
        (item) => `${key}\0${String(item).replaceAll('\0', '\ufffd')}\0`,
      ),
    );
    const packed = new TextEncoder().encode(`${name}\0${pairs.join('')}`);
    const strings = this.exports.allocate(packed.length);
    if (strings) this.#bytes(strings).set(packed);
    const attachmentSize = this.#sources.get(attachmentId)?.size ?? 0;
    const call =
      strings && this.exports.call_new(strings, pairs.length, other, attachmentId, attachmentSize) >>> 0;
    if (!call) {
      this.exports.release(strings);
      throw new FxlensError('out-of-memory', 'out of memory');
    }
    this.#calls.set(call, { ...channel, strings });
    return call;
  }

  /** @param {number} call */
  endCall(call) {
    this.exports.release(this.#calls.get(call)?.strings ?? 0);
    this.exports.release(call);
    this.#calls.delete(call);
  }

  /**
   * Makes a call that reads nothing and keeps no request.
   * @param {Parameters<Core['beginCall']>} request
   * @param {(call: number) => number} invoke
   */
  callNow(request, invoke) {
    const call = this.beginCall(...request);
    try {
      const result = invoke(call);
      this.settle();
      return result;
    } finally {
      this.endCall(call);
    }
  }
}

/** Gathers borrowed chunks. */
export class Collector {
  /** @type {Uint8Array<ArrayBuffer>[]} */
  chunks = [];

  /** @type {number | undefined} How much of an expected whole has come. */
  #filled;

  /** @param {number} length */
  expect = (length) => {
    this.chunks = [new Uint8Array(length)];
    this.#filled = 0;
  };

  /** @param {Uint8Array} chunk */
  write = (chunk) => {
    if (this.#filled === undefined) return void this.chunks.push(chunk.slice());
    this.chunks[0].set(chunk, this.#filled);
    this.#filled += chunk.length;
  };

  bytes() {
    if (this.chunks.length === 1) return this.chunks[0];
    const whole = new Uint8Array(this.chunks.reduce((sum, chunk) => sum + chunk.length, 0));
    this.chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
    return whole;
  }
}

/** @type {Promise<Core> | undefined} */
let shared;

/**
 * Says where the WebAssembly module comes from, for bundles that carry it themselves. Call it before `load`.
 * @param {WasmSource} [wasm]
 */
export function useWasm(wasm) {
  const starting = compileWasm(wasm).then(Core.instantiate);
  starting.catch(() => shared === starting && (shared = undefined));
  return (shared = starting);
}

export function sharedCore() {
  return shared ?? useWasm();
}
