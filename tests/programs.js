// Programs as JSON: building them, and changing them in ways that mean nothing.
import { programText } from './zip.js';

/** An archive's program. Integers past 53 bits lose digits, and a bare `Infinity` becomes null or a string. */
export const programOf = (archive) =>
  JSON.parse(
    programText(archive)
      .replace(/(?<=_val": )-?Infinity/g, 'null')
      .replace(/(?<=[[ ])(-?Infinity|NaN)(?=[,}\]])/g, '"$1"'),
  );

export const tensor = (name) => ({ as_tensor: { name } });

export function tensorMeta(sizes = [2]) {
  const int = (value) => ({ as_int: value });
  return {
    dtype: 7,
    sizes: sizes.map(int),
    requires_grad: false,
    device: { type: 'cpu', index: null },
    strides: sizes.map((_, at) => int(sizes.slice(at + 1).reduce((a, b) => a * b, 1))),
    storage_offset: int(0),
    layout: 7,
  };
}

/** `call('add.Tensor', { self: 'x', other: 2 }, 'y')`: a string is a tensor, and a number an integer. */
export function call(operator, args, output, metadata = {}) {
  const argument = (value) =>
    typeof value === 'string' ? tensor(value) : typeof value === 'number' ? { as_int: value } : value;
  return {
    target: `torch.ops.${operator.includes('::') ? operator.replace('::', '.') : `aten.${operator}`}`,
    inputs: Object.entries(args).map(([name, value]) => ({ name, arg: argument(value), kind: 1 })),
    outputs: output ? [tensor(output)] : [],
    metadata,
    is_hop_single_tensor_return: null,
    name: output ?? null,
  };
}

/** A program whose values are all tensors of one shape. */
export function program(inputs, nodes, outputs) {
  const names = [...inputs, ...nodes.flatMap((node) => valuesIn(node.outputs))];
  return {
    graph_module: {
      graph: {
        inputs: inputs.map(tensor),
        outputs: outputs.map(tensor),
        nodes,
        tensor_values: Object.fromEntries(names.map((name) => [name, tensorMeta()])),
        sym_int_values: {},
        sym_bool_values: {},
      },
      signature: {
        input_specs: inputs.map((name) => ({ user_input: { arg: tensor(name) } })),
        output_specs: outputs.map((name) => ({ user_output: { arg: tensor(name) } })),
      },
      module_call_graph: [],
    },
    opset_version: { aten: 10 },
    range_constraints: {},
    schema_version: { major: 8, minor: 20 },
  };
}

/** Calls `visit(holder, key)` for each place in a piece of JSON that names a value, subgraphs apart. */
function eachReference(json, visit, parentKey) {
  if (typeof json !== 'object' || json === null || parentKey === 'as_graph') return;
  if (parentKey === 'constant_input') return;
  for (const [key, value] of Object.entries(json)) {
    const isName = key === 'name' && !('arg' in json) && !('target' in json);
    if (typeof value !== 'string') eachReference(value, visit, key);
    else if (isName || ['as_name', 'as_tensor', 'user_input_name'].includes(key)) visit(json, key);
  }
}

export function valuesIn(json) {
  const names = [];
  eachReference(json, (holder, key) => names.push(holder[key]));
  return names;
}

export const subgraphsOf = (node) => node.inputs.flatMap(({ arg }) => arg.as_graph ?? []);

/** Anything that might not be pure: nothing is moved across it. */
export const isFence = (node) =>
  !/^(torch\.ops\.aten\.|_operator\.)/.test(node.target) ||
  /_\.\w+$|rand|dropout|bernoulli|norm(al)?\.|_print/.test(node.target.replace(/layer_norm/, ''));

/** A random order in which each node follows those that `waitsFor(index)` lists. */
export function randomOrder(nodes, waitsFor, random) {
  const followers = nodes.map(() => []);
  const waits = nodes.map((_, index) => waitsFor(index).map((at) => followers[at].push(index)).length);
  const ready = [...nodes.keys()].filter((index) => waits[index] === 0);
  return nodes.map(() => {
    const [index] = ready.splice(random.below(ready.length), 1);
    for (const follower of followers[index]) if (--waits[follower] === 0) ready.push(follower);
    return nodes[index];
  });
}

function reorder(graph, random, fence) {
  const producers = new Map(
    graph.nodes.flatMap((node, at) => valuesIn(node.outputs).map((name) => [name, at])),
  );
  let lastFence = -1;
  const waitsFor = (index) => {
    const waits = valuesIn(graph.nodes[index].inputs).flatMap((name) => producers.get(name) ?? []);
    if (lastFence >= 0) waits.push(lastFence);
    if (!fence(graph.nodes[index])) return waits;
    for (let at = lastFence + 1; at < index; at++) waits.push(at);
    lastFence = index;
    return waits;
  };
  graph.nodes = randomOrder(graph.nodes, waitsFor, random);
}

function scrambleGraph(graph, random, fence, alsoIn) {
  const tables = Object.keys(graph).filter((key) => key.endsWith('_values'));
  const names = tables.flatMap((table) => Object.keys(graph[table]));
  const renamed = new Map(random.shuffled(names).map((name, index) => [name, `v${index}`]));
  reorder(graph, random, fence);
  eachReference([graph.inputs, graph.outputs, graph.nodes, alsoIn], (holder, key) => {
    holder[key] = renamed.get(holder[key]) ?? holder[key];
  });
  for (const table of tables) {
    const entries = Object.entries(graph[table]).map(([name, value]) => [renamed.get(name), value]);
    graph[table] = Object.fromEntries(random.shuffled(entries));
  }
  graph.nodes.forEach((node, index) => {
    if (node.name) node.name = renamed.get(node.name) ?? `n${index}`;
    if (node.metadata.stack_trace) node.metadata.stack_trace += ` # ${random()}`;
    for (const { arg } of node.inputs) {
      if (arg.as_string)
        arg.as_string = arg.as_string.replace(/^\w+(?=\.shape)/, (name) => renamed.get(name));
    }
    for (const [at, subgraph] of subgraphsOf(node).entries()) {
      subgraph.name = `body_${index}_${at}`;
      scrambleGraph(subgraph.graph, random, fence);
    }
  });
}

/** A copy with other names for values, nodes, subgraphs and symbols, and another legal order. */
export function scrambled(original, random, fence = isFence) {
  const symbols = new Map();
  const numbers = random.shuffled([...Array(200).keys()]);
  const renumber = (text) =>
    text.replace(/\b(s|u|zuf)\d+\b/g, (symbol, letters) => {
      if (!symbols.has(symbol)) symbols.set(symbol, letters + numbers.pop());
      return symbols.get(symbol);
    });
  const copy = JSON.parse(JSON.stringify(original), (key, value) =>
    key === 'expr_str' ? renumber(value) : value,
  );
  const ranges = Object.entries(copy.range_constraints).map(([key, range]) => [renumber(key), range]);
  copy.range_constraints = Object.fromEntries(random.shuffled(ranges));
  const { graph, signature, module_call_graph: calls } = copy.graph_module;
  scrambleGraph(graph, random, fence, [signature, calls]);
  return copy;
}
