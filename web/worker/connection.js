// The page's side of the connection: one worker for all elements, which ends soon after the last has gone.
import { packedWasm, workerSource } from '../inlined.js';

/**
 * @typedef {object} Watch
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress]
 * @property {(message: string) => void} [onNotice]
 */

// Long enough to span a client-side navigation.
const LINGER_MS = 3000;

/** @type {Map<number, Watch & {resolve: (result: any) => void, reject: (error: unknown) => void}>} */
const calls = new Map();
/** @type {Worker | undefined} */
let worker;
let workerUrl = '';
let users = 0;
let lastId = 0;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let lingering;

/** @param {string} [cause] */
function stop(cause) {
  worker?.terminate();
  worker = undefined;
  const error = Object.assign(new Error(`The viewer could not start: ${cause}`), { code: 'blocked' });
  for (const { reject } of calls.values()) reject(error);
}

function start() {
  // A worker's URL must have the page's origin, which a blob has wherever the script came from.
  workerUrl ||= URL.createObjectURL(new Blob([workerSource], { type: 'text/javascript' }));
  const started = new Worker(workerUrl, { name: 'fxlens' });
  started.onerror = (event) => stop(event.message ?? 'this page does not allow its worker.');
  started.onmessage = ({ data }) => {
    const waiting = calls.get(data.id);
    if (data.blocked) stop(data.blocked);
    else if ('progress' in data) waiting?.onProgress?.(data.progress);
    else if ('notice' in data) waiting?.onNotice?.(data.notice);
    else if (data.error) waiting?.reject(Object.assign(new Error(), data.error));
    else waiting?.resolve(data.result);
  };
  started.postMessage({ wasm: packedWasm });
  return started;
}

/**
 * Keeps the worker, and with it the core's memory, until `signal` aborts.
 * @param {AbortSignal} signal
 */
export function holdWorker(signal) {
  users++;
  clearTimeout(lingering);
  signal.addEventListener('abort', () => {
    if (--users === 0) lingering = setTimeout(stop, LINGER_MS);
  });
}

/**
 * Calls a method of worker.js.
 * @param {string} method
 * @param {unknown[]} args
 * @param {Watch} [watch]
 * @returns {Promise<any>}
 */
export async function call(method, args, watch = {}) {
  const { signal } = watch;
  signal?.throwIfAborted();
  const id = ++lastId;
  const abort = () => {
    worker?.postMessage({ abort: id });
    calls.get(id)?.reject(signal?.reason);
  };
  signal?.addEventListener('abort', abort);
  try {
    worker ??= start();
    worker.postMessage({ id, method, args });
    return await new Promise((resolve, reject) => calls.set(id, { ...watch, resolve, reject }));
  } finally {
    calls.delete(id);
    signal?.removeEventListener('abort', abort);
  }
}

/**
 * Has the worker make an object, and free it when `watch.signal` aborts.
 * @param {string} method
 * @param {unknown[]} args
 * @param {Watch & {signal: AbortSignal}} watch
 * @returns {Promise<number>} its handle
 */
export async function create(method, args, watch) {
  const handle = ++lastId;
  watch.signal.addEventListener('abort', () => worker?.postMessage({ method: 'free', args: [handle] }));
  await call(method, [handle, ...args], watch);
  return handle;
}
