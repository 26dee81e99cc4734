import { withModel } from '../input.js';
import { grouped, inert, print, printJson, scaled, section } from '../terminal.js';

/** @import { Info, Port } from '../../wasm/types.js' */

/** @param {Port} port */
function portRow({ kind, name, type, constant, target }) {
  const role =
    kind.startsWith('user_') && !target ? '' : `${kind.replaceAll('_', ' ')}${target ? `: ${target}` : ''}`;
  return [name ?? '', constant ?? type ?? '', role];
}

/** @param {Info['graphs'][number]} graph */
function describeGraph(graph) {
  const weights = Object.entries(graph.weights ?? {})
    .filter(([, { tensors }]) => tensors > 0)
    .map(([kind, { tensors, elements, bytes }]) => [
      grouped(tensors),
      `${kind.replace('_', ' ')}${tensors === 1 ? '' : 's'}`,
      `${grouped(elements)} elements`,
      scaled(bytes, 'B'),
    ]);
  const facts = [
    `${grouped(graph.nodes)} nodes`,
    graph.subgraphs && `${grouped(graph.subgraphs)} subgraphs`,
    graph.schema_version && `schema ${graph.schema_version}`,
    graph.verifiers?.length && `${graph.verifiers.join(', ')} dialect`,
  ];
  return [
    `\n${inert(`Graph ${graph.name}: ${facts.filter(Boolean).join(', ')}`)}\n`,
    graph.call && `  ${inert(`forward${graph.call}`)}\n`,
    section('Inputs', graph.inputs.map(portRow)),
    section('Outputs', graph.outputs.map(portRow)),
    section(
      'Ranges',
      graph.ranges.map(({ expression, min, max }) => [expression, `[${min ?? '-inf'}, ${max ?? 'inf'}]`]),
    ),
    section(
      'Guards',
      graph.guards.map((guard) => [guard]),
    ),
    section('Weights', weights, [0, 2, 3]),
    section('Metadata', Object.entries(graph.metadata)),
    section(
      'Operators',
      Object.entries(graph.operators).map(([target, count]) => [grouped(count), target]),
      [0],
    ),
  ].join('');
}

/** @param {string} path @param {Info} info */
function describe(path, { description, producer, bytes, graphs, contents = [] }) {
  const listed = contents.filter(
    ({ name }) => graphs.length === 0 || /(^|\/)(extra|extra_files|aotinductor)\//.test(name),
  );
  return [
    `${inert(`${path}: ${description}${producer ? ` from ${producer}` : ''}, ${scaled(bytes, 'B')}`)}\n`,
    graphs.length === 0 ? 'It holds compiled code and no graph.\n' : '',
    ...graphs.map(describeGraph),
    section(
      graphs.length ? 'Other contents' : 'Contents',
      listed.map((entry) => [scaled(entry.bytes, 'B'), entry.name]),
      [0],
    ),
  ].join('');
}

/** @type {import('../command.js').Command} */
export default {
  usage: 'FILE',
  operands: [1, 1],
  description: "Print a file's format, producer, signature, sizes and operators",
  options: { json: { type: 'boolean', help: 'Print JSON, as model.info() returns it' } },
  async run([path], { json }) {
    const info = await withModel(path, (model) => model.info());
    if (json) printJson(info);
    else print(describe(path, info));
  },
};
