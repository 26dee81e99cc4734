import { withModel } from '../input.js';
import { chooseFormat, writeWhole } from '../output.js';
import { warn } from '../terminal.js';

/** @type {import('../command.js').Command} */
export default {
  usage: 'IN OUT',
  operands: [2, 2],
  description: 'Write the canonical form, in which names and incidental order leave no trace',
  options: {
    'match-torch': { type: 'boolean', help: "Write PyTorch's own canonical form instead, as JSON only" },
    to: { type: 'string', value: 'FORMAT', help: "The format, if OUT's extension does not tell it" },
    program: { type: 'string', value: 'NAME', help: 'Which program of a package' },
  },
  details: `The default form computes what IN computes, and is called in the same way. PyTorch's form may do neither:
it is for comparing with PyTorch. OUT may be IN, or - for standard output, which is JSON unless --to says otherwise.

Examples:
  fxlens canonicalize model.pt2 canonical.pt2
  fxlens canonicalize model.pt2 - --match-torch`,
  async run([input, output], { to, program, 'match-torch': matchTorch }) {
    const format = await chooseFormat(output, to ?? (output === '-' ? 'json' : undefined));
    await withModel(input, async (model) => {
      const canonical = model.canonicalize({ matchTorch });
      await writeWhole(output, (write) =>
        canonical.exportTo(format.name, write, { program, onNotice: warn }),
      );
    });
  },
};
