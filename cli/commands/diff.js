import { basename } from 'node:path';
import { isatty } from 'node:tty';
import { diff } from '../../wasm/model.js';
import { describeDiff } from '../diff-text.js';
import { concerning, withModel } from '../input.js';
import { chooseFormat, writeWhole } from '../output.js';
import { print, printJson, warn } from '../terminal.js';
import { UsageError } from '../command.js';

/** @import { Model } from '../../wasm/model.js' */

/** @param {[string, string]} paths @param {Model} before @param {Model} other @param {Record<string, any>} flags */
async function draw(paths, before, other, { output, to, program, depth, direction }) {
  const { name } = await chooseFormat(output, to);
  if (!['svg', 'png', 'html'].includes(name)) throw new UsageError('a diff is drawn as svg, png or html');
  const labels = name === 'html' ? { label: basename(paths[0]), otherLabel: basename(paths[1]) } : {};
  await writeWhole(output, (write) =>
    before.exportTo(name, write, { other, program, depth, direction, ...labels }),
  );
}

/** @type {import('../command.js').Command} */
export default {
  usage: 'A B',
  operands: [2, 2],
  description: 'Show what changed between two graphs, matching nodes by structure',
  options: {
    weights: { type: 'boolean', help: 'Compare the data of parameters and buffers too' },
    program: { type: 'string', value: 'NAME', help: 'Only this program of a package' },
    json: { type: 'boolean', help: 'Print JSON, as diff() returns it' },
    color: { type: 'boolean', help: 'Use colours even when the output is no terminal' },
    output: {
      type: 'string',
      short: 'o',
      value: 'FILE',
      help: 'Also draw the merged picture: .svg, .png or .html',
    },
    to: { type: 'string', value: 'FORMAT', help: "The picture's format, if its extension does not tell it" },
    depth: { type: 'string', value: 'N', help: 'Levels of groups that are open in the picture, or all' },
    direction: { type: 'string', value: 'down|right', help: 'Which way the picture runs' },
  },
  details: `It prints nothing when there is no difference. The exit status is 1 when there is one. 'fxlens view A B'
shows the merged picture in a browser.`,
  async run([a, b], flags) {
    const { weights, program, json, color, output } = flags;
    const report = await withModel(a, (before) =>
      withModel(b, (after) =>
        concerning(`${a} and ${b}`, async () => {
          if (output) await draw([a, b], before, after, flags);
          return diff(before, after, { weights, program, onNotice: warn });
        }),
      ),
    );
    if (output === '-') return Number(report.different);
    if (json) printJson(report);
    else if (report.different)
      print(describeDiff([a, b], report, color || (isatty(1) && !process.env.NO_COLOR)));
    return Number(report.different);
  },
};
