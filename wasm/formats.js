import { hostFormats } from '#platform';
import { Collector, sharedCore } from './core.js';
import { parseJson } from './json.js';

/**
 * @typedef {object} Format
 * @property {string} name What `export` takes.
 * @property {string[]} extensions Without dots, the usual one first.
 * @property {string} mediaType
 * @property {string} description
 * @property {string[]} options
 */

/**
 * A format that JavaScript makes from what the core writes.
 * @typedef {Format & {
 *   render: (model: import('./model.js').Model, options: import('./types.js').ExportOptions) => Promise<Uint8Array>
 * }} HostFormat
 */

/**
 * The formats that `model.export` writes here.
 * @returns {Promise<Format[]>}
 */
export async function formats() {
  const core = await sharedCore();
  const table = new Collector();
  core.callNow(['', {}, table], core.exports.formats);
  const rows = hostFormats.map(({ name, extensions, mediaType, description, options }) => ({
    name,
    extensions,
    mediaType,
    description,
    options,
  }));
  return [...parseJson(table.bytes()), ...rows];
}
