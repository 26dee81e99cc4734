import { FxlensError } from '../../wasm/error.js';
import { withModel } from '../input.js';
import { inert, print, printJson, section } from '../terminal.js';

/** @import { Check } from '../../wasm/analysis-types.js' */

/**
 * A file that is well formed but inconsistent does not load, and that is its problem.
 * @param {string} path
 * @returns {Promise<Check>}
 */
async function check(path) {
  try {
    return await withModel(path, (model) => model.check());
  } catch (error) {
    if (!(error instanceof FxlensError) || error.code !== 'unsound') throw error;
    const problems = [{ kind: 'unsound', message: error.message }];
    return { problems, notes: [], imports: [], unjudged: ['all the rest, since the file does not load'] };
  }
}

/** @param {string} path @param {Check} report */
function describe(path, { problems, notes, imports, unjudged }) {
  const list = (/** @type {string} */ title, /** @type {string[]} */ lines) =>
    section(
      title,
      [...new Set(lines)].map((line) => [line]),
    );
  const count = problems.length === 1 ? '1 problem' : `${problems.length || 'no'} problems`;
  return [
    `${inert(path)}: ${count} found\n`,
    list(
      'Problems',
      problems.map(({ message }) => message),
    ),
    list(
      'Notes',
      notes.map(({ message }) => message),
    ),
    list(
      'Its pickles import',
      imports.map(({ name, ordinary }) => `${name}${ordinary ? '' : '  (not ordinary)'}`),
    ),
    list('Not judged', unjudged),
  ].join('');
}

/** @type {import('../command.js').Command} */
export default {
  usage: 'FILE',
  operands: [1, 1],
  description: 'Report what would break or endanger a load in PyTorch',
  options: { json: { type: 'boolean', help: 'Print JSON, as model.check() returns it' } },
  details: `It reads the whole file, and runs nothing. The exit status is 1 if there is a problem. Finding none is no
reason to trust a stranger's file.`,
  async run([path], { json }) {
    const report = await check(path);
    if (json) printJson(report);
    else print(describe(path, report));
    return report.problems.length > 0 ? 1 : 0;
  },
};
