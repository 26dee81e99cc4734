import { withModel } from '../input.js';
import { inert, print, reportError, warn } from '../terminal.js';

/** @type {import('../command.js').Command} */
export default {
  usage: 'FILE...',
  operands: [1, Infinity],
  description: 'Print a SHA-256 of what each file computes, in the form of sha256sum',
  options: {
    weights: { type: 'boolean', help: 'Include the data of parameters and buffers' },
    program: { type: 'string', value: 'NAME', help: 'Only this program of a package' },
  },
  details: `Names of values and arguments, symbol numbers, the order of independent nodes, stack traces, the producer's
version and the archive's layout leave the hash unchanged. The data of tensor constants always counts.`,
  async run(paths, { weights, program }) {
    let status = 0;
    for (const path of paths) {
      const onNotice = (/** @type {string} */ message) => warn(`${path}: ${message}`);
      const hash = await withModel(path, (model) => model.hash({ weights, program, onNotice })).catch(
        (error) => void (status = reportError(error)),
      );
      if (hash) print(`${hash}  ${inert(path)}\n`);
    }
    return status;
  },
};
