// One conversion, as the main thread and the workers of a batch both run it.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { withModel } from './input.js';

/** @import { Model } from '../wasm/model.js' */

/**
 * @typedef {object} Conversion
 * @property {string} input
 * @property {string} output
 * @property {string} format
 * @property {{ collapseLogs?: boolean, constant?: string[] } & Record<string, unknown>} options
 */

/** @typedef {{ onNotice: (message: string) => void, onProgress: (fraction: number) => void }} Listeners */

/**
 * Entangle logs the names of a backward graph's tensors in the joint graph that it saves beside it.
 * @param {Model} model
 * @param {Conversion} conversion
 * @param {Listeners['onNotice']} onNotice
 */
async function collapseLogs(model, { input, options: { constant } }, onNotice) {
  /** @param {Model} [other] */
  const collapse = (other) => model.transform('collapse-logs', { other, constant, onNotice });
  const jointName = basename(input).replace(/(?<=^|\.)bw(?=\.g\d+\.r\d+\.)/, 'both');
  const joint = join(dirname(input), jointName);
  if (jointName === basename(input)) return collapse();
  if (existsSync(joint)) return withModel(joint, collapse);
  onNotice(`there is no ${jointName} beside it to supply names`);
  return collapse();
}

/**
 * @param {Conversion} conversion
 * @param {(chunk: Uint8Array) => void} write
 * @param {Listeners} listeners
 */
export function runConversion(conversion, write, listeners) {
  const options = { ...conversion.options, ...listeners, collapseLogs: undefined, constant: undefined };
  const label =
    conversion.format === 'html' && conversion.input !== '-' ? basename(conversion.input) : undefined;
  return withModel(conversion.input, async (model) => {
    using written = conversion.options.collapseLogs
      ? await collapseLogs(model, conversion, listeners.onNotice)
      : model;
    await written.exportTo(conversion.format, write, { ...options, label });
  });
}
