// The files that are open, and the model that is made from the chosen one.
import { RemoteModel } from './worker/remote-model.js';

/** @typedef {{source: Blob | string, label: string}} Entry a string source is a URL */
/** @typedef {Awaited<ReturnType<Library['load']>>} Loaded */

/** @param {string} name */
function unescapeName(name) {
  try {
    return decodeURIComponent(name);
  } catch {
    return name;
  }
}

/**
 * @param {Blob | BufferSource | URL | string} source
 * @param {string | null} [label]
 * @returns {Entry}
 */
export function toEntry(source, label) {
  if (typeof source === 'string' || source instanceof URL) {
    const url = String(source);
    const name = /^(data|blob):/.test(url) ? '' : url.replace(/[?#].*/, '').replace(/.*\//, '');
    return { source: url, label: label || unescapeName(name) || 'model' };
  }
  const blob = source instanceof Blob ? source : new Blob([source]);
  return { source: blob, label: label || (blob instanceof File ? blob.name : 'model') };
}

/** @param {string} label */
const forwardOf = (label) => label.replace(/^bw(?=\.g\d+\.r\d+\.)/, 'both');

export class Library {
  /** @type {Entry[]} */
  entries = [];
  chosen = 0;
  /** @type {Entry | undefined} the newer model of a comparison */
  compared;
  isCanonical = false;
  collapsesLogs = false;

  get entry() {
    return this.entries[this.chosen];
  }

  /**
   * @param {Entry} entry
   * @param {import('./worker/connection.js').Watch & {signal: AbortSignal}} watch
   */
  async #prepare(entry, watch) {
    try {
      let model = await RemoteModel.load(entry.source, watch);
      if (this.collapsesLogs) {
        // A backward graph takes the names of its tensors from the joint graph of the same rank.
        const joint = this.entries.find((other) => other !== entry && other.label === forwardOf(entry.label));
        const other = joint && (await RemoteModel.load(joint.source, watch)).handle;
        model = await model.transform('collapse-logs', { other }, watch);
      }
      return this.isCanonical ? await model.transform('canonicalize', {}, watch) : model;
    } catch (error) {
      throw watch.signal.aborted
        ? error
        : Object.assign(/** @type {Error} */ (error), { label: entry.label });
    }
  }

  /** @param {import('./worker/connection.js').Watch & {signal: AbortSignal}} watch */
  async load(watch) {
    const [model, other] = await Promise.all([
      this.#prepare(this.entry, watch),
      this.compared && this.#prepare(this.compared, watch),
    ]);
    const [info, otherInfo] = await Promise.all([model.describe(), other?.describe()]);
    // The programs to choose from: those that every file of several has.
    const lists = [info, otherInfo ?? info].map(({ graphs }) => graphs.map(({ name }) => name));
    const several = lists.filter((names) => names.length > 1);
    const programs = several[0]?.filter((name) => several.at(-1)?.includes(name)) ?? [];
    return { model, other, info, programs };
  }
}
