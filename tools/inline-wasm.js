import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { program, root } from './system.js';

/**
 * Base64 of plain WASM compresses badly, while base64 of its gzip costs next to nothing once served gzipped.
 * @param {string} path of a WASM module
 * @param {boolean} [isTight] whether to spend a second on a gzip that is 6% smaller
 * @returns {string} the module as text for a script to carry
 */
export function packedWasm(path, isTight = false) {
  const file = resolve(root, path);
  const packed = isTight
    ? execFileSync(program('zopfli'), ['--i5', '-c', file])
    : gzipSync(readFileSync(file), { level: 9 });
  return packed.toString('base64');
}
