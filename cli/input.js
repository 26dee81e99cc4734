import { readFileSync } from 'node:fs';
import { FxlensError } from '../wasm/error.js';
import { load } from '../wasm/model.js';
import { withPlainErrors } from '../wasm/platform-node.js';

/** @type {WeakSet<Error>} */
const placed = new WeakSet();

/**
 * Runs `action`, and puts the file's name before the message of a failure that names no file yet.
 * @template T
 * @param {string} path
 * @param {() => T | Promise<T>} action
 */
export async function concerning(path, action) {
  try {
    return await action();
  } catch (error) {
    throw blame(path, error);
  }
}

/** @param {string} path @param {unknown} error */
export function blame(path, error) {
  if (!(error instanceof FxlensError) || placed.has(error)) return error;
  error.message = `${path === '-' ? 'standard input' : path}: ${error.message}`;
  placed.add(error);
  return error;
}

/**
 * Loads an operand, runs `action` on it and frees it. A failure names the file.
 * @template T
 * @param {string} path A path, a URL, or `-`.
 * @param {(model: import('../wasm/model.js').Model) => T | Promise<T>} action
 */
export function withModel(path, action) {
  return concerning(path, async () => {
    using model = await load(path === '-' ? withPlainErrors(() => readFileSync(0)) : path);
    return await action(model);
  });
}
