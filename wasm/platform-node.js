// What differs in Node: files, where the module is, and the formats that need more than the core.
import { closeSync, fstatSync, openSync, readFileSync, readSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { FxlensError } from './error.js';
import { bytesSource } from './source.js';

/** @import { Source } from './source.js' */

/** @param {import('./core.js').WasmSource} [wasm] */
export async function compileWasm(wasm = new URL('../dist/fxlens.wasm', import.meta.url)) {
  if (wasm instanceof WebAssembly.Module) return wasm;
  return new WebAssembly.Module(
    /** @type {BufferSource} */ (wasm instanceof URL ? readFileSync(wasm) : wasm),
  );
}

/**
 * Runs `action`, and turns a system error into one that says only the cause: "no such file or directory".
 * @template T
 * @param {() => T} action
 */
export function withPlainErrors(action) {
  try {
    return action();
  } catch (cause) {
    const known = getSystemErrorMap().get(/** @type {NodeJS.ErrnoException} */ (cause).errno ?? 0);
    throw known ? new FxlensError('io', known[1], { cause }) : cause;
  }
}

/** @param {number} fd @param {number} size @returns {Source} */
function fileSource(fd, size) {
  return {
    size,
    read(offset, target) {
      for (let done = 0, count; done < target.length; done += count) {
        count = withPlainErrors(() => readSync(fd, target, done, target.length - done, offset + done));
        if (count === 0) throw new FxlensError('io', 'the file shrank while it was being read');
      }
      return true;
    },
    close: () => closeSync(fd),
  };
}

/** Undefined for what has to be fetched. @param {string | URL} input */
export function openPath(input) {
  const path = typeof input === 'string' && /^(https?|file):\/\//i.test(input) ? new URL(input) : input;
  if (path instanceof URL && path.protocol !== 'file:') return undefined;
  const fd = withPlainErrors(() => openSync(path, 'r'));
  const stats = fstatSync(fd);
  if (stats.isFile()) return fileSource(fd, stats.size);
  try {
    if (stats.isDirectory()) throw new FxlensError('io', 'a folder, not a file');
    return bytesSource(withPlainErrors(() => readFileSync(fd)));
  } finally {
    closeSync(fd);
  }
}

/** @type {import('./formats.js').HostFormat[]} */
export const hostFormats = [
  {
    name: 'png',
    extensions: ['png'],
    mediaType: 'image/png',
    description: "The viewer's picture as an image",
    options: [
      'program',
      'depth',
      'module',
      'direction',
      'details',
      'flat',
      'toggled',
      'isolate',
      'colour',
      'data',
      'dim',
      'theme',
      'scale',
    ],
    render: async (model, options) => (await import('./png.js')).renderPng(model, options),
  },
  {
    name: 'html',
    extensions: ['html', 'htm'],
    mediaType: 'text/html',
    description: 'The viewer and the graph in one page that works offline',
    options: [
      'program',
      'module',
      'depth',
      'direction',
      'theme',
      'dropMeta',
      'stackTraces',
      'label',
      'otherLabel',
    ],
    render: async (model, options) => (await import('./html.js')).renderHtml(model, options),
  },
];
