import { accessSync, constants, mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { formats } from '../../wasm/formats.js';
import { withPlainErrors } from '../../wasm/platform-node.js';
import { UsageError, table } from '../command.js';
import { runConversion } from '../conversion.js';
import { concerning } from '../input.js';
import { chooseFormat, onOutput, writeWhole } from '../output.js';
import { Progress } from '../progress.js';

/** @import { Conversion } from '../conversion.js' */
/** @import { Format } from '../../wasm/formats.js' */

const USAGE = '(IN OUT | IN... --out-dir DIR)';

/** @type {Record<string, import('../command.js').Flag>} */
const flags = {
  to: { type: 'string', value: 'FORMAT', help: "The format, if OUT's extension does not tell it" },
  'out-dir': {
    type: 'string',
    value: 'DIR',
    help: 'Convert each IN into this folder, to pt2 unless --to says otherwise',
  },
  program: { type: 'string', value: 'NAME', help: 'Which program of a package' },
  'drop-meta': {
    type: 'string',
    multiple: true,
    value: 'KEY,...',
    help: 'Remove node metadata, such as stack_trace',
  },
  device: { type: 'string', value: 'DEVICE', help: 'Move every tensor to this device, such as cpu' },
  torch: { type: 'string', value: 'VERSION', help: 'Write for this release of PyTorch, from 2.6 on' },
  'strip-weights': { type: 'boolean', help: 'Keep the metadata of the weights, and not their data' },
  weights: { type: 'string', value: 'FILE', help: 'Take the data of the weights from a safetensors file' },
  tensor: {
    type: 'string',
    multiple: true,
    value: 'GLOB',
    help: 'Only these weights; !GLOB leaves some out',
  },
  table: { type: 'string', value: 'NAME', help: 'nodes, tensors or signature' },
  depth: { type: 'string', value: 'N', help: 'How many levels of modules are open, or all' },
  module: { type: 'string', value: 'PATH', help: 'Draw only this module' },
  direction: { type: 'string', value: 'WAY', help: 'down or right' },
  details: { type: 'boolean', help: 'Draw assertions and size arithmetic too' },
  flat: { type: 'boolean', help: 'Draw no modules around the nodes' },
  colour: { type: 'string', value: 'BY', help: 'flops, parameters, bytes, activations or operators' },
  dim: { type: 'string', multiple: true, value: 'NAME=N', help: 'The size of a symbol, for --colour' },
  theme: { type: 'string', value: 'NAME', help: 'light, dark or auto' },
  scale: { type: 'string', value: 'N', help: 'Pixels for each unit of the drawing' },
  'stack-traces': { type: 'boolean', help: 'Publish stack traces, which hold paths and source lines' },
  'allow-ops': {
    type: 'string',
    multiple: true,
    value: 'PREFIX,...',
    help: 'Refuse a graph with any other operator',
  },
  'collapse-logs': { type: 'boolean', help: "Remove Entangle's logging calls, and name tensors as they did" },
  constant: {
    type: 'string',
    multiple: true,
    value: 'NODE=VALUE',
    help: "With --collapse-logs: a lift_fresh_copy node's value",
  },
};

const FOR_ANY_FORMAT = ['collapse-logs', 'constant'];

/** @param {string} flag */
const camelCase = (flag) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/** @param {Format} format @param {Record<string, any>} given */
async function optionsFor(format, given) {
  for (const flag of Object.keys(given)) {
    if (FOR_ANY_FORMAT.includes(flag) || format.options.includes(camelCase(flag))) continue;
    const takers = (await formats()).filter(({ options }) => options.includes(camelCase(flag)));
    throw new UsageError(`--${flag} is for ${takers.map(({ name }) => name).join(', ')}, not ${format.name}`);
  }
  if (given.constant && !given['collapse-logs']) throw new UsageError('--constant needs --collapse-logs');
  if (given.weights !== undefined && !/^\w+:\/\//.test(given.weights)) {
    await concerning(given.weights, () => withPlainErrors(() => accessSync(given.weights, constants.R_OK)));
  }
  return Object.fromEntries(Object.entries(given).map(([flag, value]) => [camelCase(flag), value]));
}

/** @param {Conversion} conversion */
async function convertOne(conversion) {
  const progress = new Progress();
  await writeWhole(conversion.output, (write) =>
    runConversion(conversion, write, {
      onNotice: (message) => progress.warn(message),
      onProgress: (fraction) => progress.show(fraction, conversion.output),
    }),
  ).finally(() => progress.clear());
}

/** @param {string[]} inputs @param {string} folder @param {Format} format @param {Conversion['options']} options */
async function convertMany(inputs, folder, format, options) {
  const { convertAll, serveConversions } = await import('../batch.js');
  if (!(await import('node:worker_threads')).isMainThread) return serveConversions();
  /** By a name in which case does not count, as on some file systems. @type {Map<string, Conversion>} */
  const conversions = new Map();
  for (const input of new Set(inputs)) {
    if (input === '-') throw new UsageError('standard input has no name to give its output in --out-dir');
    const output = join(
      folder,
      `${basename(input).replace(/(?<=.)\.[^.]*(\.gz)?$/, '')}.${format.extensions[0]}`,
    );
    const rival = conversions.get(output.toLowerCase());
    if (rival) throw new UsageError(`${rival.input} and ${input} would both become ${output}`);
    conversions.set(output.toLowerCase(), { input, output, format: format.name, options });
  }
  onOutput(folder, () => mkdirSync(folder, { recursive: true }));
  return convertAll([...conversions.values()]);
}

/** @type {import('../command.js').Command} */
export default {
  usage: USAGE,
  operands: [1, Infinity],
  description: 'Write a graph or its weights in another format, or for another release',
  options: flags,
  details: async () => `Formats:
${table((await formats()).map(({ name, extensions, description }) => [name, `.${extensions[0]}`, description]))}
Nodes keep their order. OUT is written whole or not at all; it may be IN, or - for standard output.

Examples:
  fxlens convert old.pt2 new.pt2
  fxlens convert model.pt2 shared.pt2 --strip-weights --drop-meta stack_trace
  fxlens convert model.pt2 block.svg --module layers.0 --depth all
  fxlens convert models/*.pt2 --out-dir weights --to safetensors`,
  async run(operands, { to, 'out-dir': folder, ...given }) {
    if (folder !== undefined) {
      const format = await chooseFormat(folder, to ?? 'pt2');
      return convertMany(operands, folder, format, await optionsFor(format, given));
    }
    if (operands.length !== 2) throw new UsageError(`usage: fxlens convert ${USAGE}`);
    const [input, output] = operands;
    const format = await chooseFormat(output, to);
    return convertOne({ input, output, format: format.name, options: await optionsFor(format, given) });
  },
};
