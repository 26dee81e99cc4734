// The core's side of the connection: it holds models and views under the handles that the page chooses.
import { sharedCore } from '../../wasm/core.js';
import { htmlPage } from '../../wasm/html-page.js';
import { formats, load, useWasm } from '../../wasm/index.js';
import { unpackWasm } from '../../wasm/unpack.js';

/** @typedef {{signal: AbortSignal, onProgress: (fraction: number) => void, onNotice: (message: string) => void}} Call */
/** @typedef {Record<string, any>} Options */

// Chunks are gathered into blobs of this size, which the browser may keep on disk.
const BLOB_BYTES = 16 << 20;
const PROGRESS_INTERVAL_MS = 50;

/** @type {Map<number, any>} */
const objects = new Map();
/** @type {Map<number, AbortController>} */
const running = new Map();
/** @type {Promise<unknown>} */
let started;

/** @param {string} packed the WASM, gzipped, in base64 */
async function start(packed) {
  useWasm(await unpackWasm(packed));
  await sharedCore();
}

/** @param {number} handle */
function held(handle) {
  if (!objects.has(handle)) throw new DOMException('The file was closed.', 'AbortError');
  return objects.get(handle);
}

/** @param {Options} options */
const withOther = (options) => (options.other ? { ...options, other: held(options.other) } : options);

/** @type {Record<string, (call: Call, ...args: any[]) => unknown>} */
const methods = {
  start: () => started,

  formats: () => formats(),

  async load({ signal, onProgress }, handle, source) {
    const model = await load(typeof source === 'string' ? new URL(source) : source, { signal, onProgress });
    if (signal.aborted) model.dispose();
    else objects.set(handle, model);
  },

  transform({ onNotice }, handle, from, pass, options) {
    objects.set(handle, held(from).transform(pass, { ...withOther(options), onNotice }));
  },

  report: (call, handle, name, options) => held(handle).reportBytes(name, { ...withOther(options), ...call }),

  async export(call, handle, format, options) {
    /** @type {Blob[]} */
    const blobs = [];
    /** @type {BlobPart[]} */
    let chunks = [];
    let pending = 0;
    const write = (/** @type {Uint8Array} */ chunk) => {
      chunks.push(chunk.slice());
      pending += chunk.length;
      if (pending < BLOB_BYTES) return;
      blobs.push(new Blob(chunks));
      [chunks, pending] = [[], 0];
    };
    await held(handle).exportTo(format, write, { ...withOther(options), ...call });
    return new Blob([...blobs, ...chunks]);
  },

  async html(call, handle, script, options) {
    return new Blob([await htmlPage(held(handle), script, { ...withOther(options), ...call })]);
  },

  view(_call, handle, model, options) {
    objects.set(handle, held(model).view(withOther(options)));
  },

  scene: (_call, handle, command, options) => held(handle).call(command, options),

  ask: (_call, handle, command, options) => held(handle).json(command, options),

  free(_call, handle) {
    objects.get(handle)?.dispose();
    objects.delete(handle);
  },
};

/**
 * @param {number} id
 * @param {string} method
 * @param {unknown[]} args
 */
async function answer(id, method, args) {
  const controller = new AbortController();
  running.set(id, controller);
  let reportedAt = performance.now();
  /** @type {Call} */
  const call = {
    signal: controller.signal,
    onNotice: (notice) => postMessage({ id, notice }),
    onProgress(progress) {
      if (performance.now() - reportedAt < PROGRESS_INTERVAL_MS) return;
      reportedAt = performance.now();
      postMessage({ id, progress });
    },
  };
  try {
    await started;
    const result = await methods[method](call, ...args);
    postMessage({ id, result }, { transfer: result instanceof Uint8Array ? [result.buffer] : [] });
  } catch (thrown) {
    const { name, message, code } = /** @type {Error & {code?: string}} */ (thrown);
    postMessage({ id, error: { name, message, code } });
  } finally {
    running.delete(id);
  }
}

onmessage = ({ data }) => {
  if (data.wasm) {
    started = start(data.wasm);
    started.catch(({ message }) => postMessage({ blocked: message }));
  } else if (data.abort) running.get(data.abort)?.abort();
  else answer(data.id, data.method, data.args);
};
