import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { root } from './system.js';

/**
 * Base64 of plain WASM compresses badly, while base64 of its gzip costs next to nothing once served gzipped.
 * @param {string} path of a WASM module
 * @returns {string} the module as text for a script to carry
 */
export function packedWasm(path) {
  return gzipSync(readFileSync(resolve(root, path)), { level: 9, memLevel: 9 }).toString('base64');
}
