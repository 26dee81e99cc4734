import { withModel } from '../input.js';
import { chooseFormat, writeWhole } from '../output.js';
import { warn } from '../terminal.js';

/** @type {import('../command.js').Command} */
export default {
  usage: 'IN OUT',
  operands: [2, 2],
  description: 'Write a graph in another format, with its nodes in their order',
  options: {
    to: { type: 'string', value: 'FORMAT', help: "The format, if OUT's extension does not tell it" },
    program: { type: 'string', value: 'NAME', help: 'Which program of a package' },
  },
  async run([input, output], { to, ...options }) {
    const format = await chooseFormat(output, to);
    await withModel(input, (model) =>
      writeWhole(output, (write) => model.exportTo(format.name, write, { ...options, onNotice: warn })),
    );
  },
};
