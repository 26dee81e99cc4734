import { withModel } from '../input.js';
import { grouped, inert, print, printJson, scaled, section, warn } from '../terminal.js';

/** @import { Cost, Stats } from '../../wasm/analysis-types.js' */

const DEFAULT_DEPTH = 3;

/** @param {Cost} cost */
const figures = (cost) => [
  grouped(cost.parameters),
  scaled(cost.weight_bytes, 'B'),
  scaled(cost.flops, ''),
  scaled(cost.peak_activation_bytes, 'B'),
  grouped(cost.nodes),
];

/** @param {Stats} stats */
function caveats({ dims, subgraphs, unsized_values: unsized, operators }) {
  const sources = { given: 'as given', hint: 'the stored hint; set it with --dim' };
  const uncounted = operators.filter(({ counting }) => !['counted', 'free'].includes(counting)).length;
  return [
    ...dims.map(({ symbol, value, from }) =>
      from ? `${symbol} = ${value}, ${sources[from]}` : `${symbol} has no value; set it with --dim`,
    ),
    uncounted && `The FLOPs leave out ${uncounted} of the operators above.`,
    unsized && `The peak leaves out ${grouped(unsized)} values whose sizes are unknown.`,
    subgraphs && 'Each subgraph counts once, whether it runs never or often.',
  ].flatMap((line) => (line ? [[line]] : []));
}

/** @param {string} path @param {Stats} stats */
function describe(path, stats) {
  const modules = stats.modules.map((module) => [
    `${'  '.repeat(module.depth)}${module.path}`,
    module.class,
    ...figures(module),
  ]);
  const operators = stats.operators.map(({ target, calls, flops, counting }) => [
    grouped(calls),
    target,
    flops ? grouped(flops) : '',
    counting === 'counted' ? '' : counting,
  ]);
  const heads = ['', '', 'Parameters', 'Weights', 'FLOPs', 'Peak activations', 'Nodes'];
  return [
    `${inert(`${path}: ${stats.program}`)}\n`,
    section('Modules', [heads, ['Total', '', ...figures(stats)], ...modules], [2, 3, 4, 5, 6]),
    section('Operators', [['Calls', '', 'FLOPs', ''], ...operators], [0, 2]),
    section('Notes', caveats(stats)),
  ].join('');
}

/** @type {import('../command.js').Command} */
export default {
  usage: 'FILE',
  operands: [1, 1],
  description: 'Print parameters, weight bytes, FLOPs and peak memory, in total and by module',
  options: {
    dim: { type: 'string', multiple: true, value: 'SYMBOL=N', help: 'Bind a symbolic size, as in s0=2048' },
    depth: {
      type: 'string',
      value: 'N',
      help: `Levels of modules, or all; ${DEFAULT_DEPTH} by default, and all in JSON`,
    },
    program: { type: 'string', value: 'NAME', help: 'Which program of a package' },
    json: { type: 'boolean', help: 'Print JSON, as model.stats() returns it' },
  },
  details: `FLOPs follow torch.utils.flop_counter: matrix products, convolutions and attention, at two for each
multiply-add. Tied weights count once.`,
  async run([path], { dim = [], json, program, depth = json ? 'all' : DEFAULT_DEPTH }) {
    const options = {
      dim: dim.flatMap((/** @type {string} */ list) => list.split(',')),
      depth: depth === 'all' ? undefined : depth,
      program,
      onNotice: warn,
    };
    const stats = await withModel(path, (model) => model.report('stats', options));
    if (json) printJson(stats);
    else print(describe(path, stats));
  },
};
