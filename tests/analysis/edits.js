// Random edits of a program's root graph, each with what a diff should say of it.
import { call, tensor, valuesIn } from '../programs.js';

const tensorArguments = (node) => node.inputs.filter(({ arg }) => arg.as_tensor);
const resultOf = (node) => (node.outputs.length === 1 ? node.outputs[0].as_tensor?.name : undefined);
const sameType = (graph, a, b) =>
  JSON.stringify(graph.tensor_values[a]) === JSON.stringify(graph.tensor_values[b]);

/** Each changes the graph at `node` and returns the kind of change, or returns nothing if it cannot. */
const EDITS = {
  argument(graph, node) {
    const input = node.inputs.find(({ arg }) => typeof (arg.as_int ?? arg.as_float) === 'number');
    if (!input) return;
    const [[kind, value]] = Object.entries(input.arg);
    input.arg[kind] = Math.abs(value) < 1e9 ? value + 7 : 7;
    return 'changed';
  },
  operator(graph, node) {
    if (node.inputs.length !== 1 || !resultOf(node)) return;
    node.target = 'torch.ops.aten.erf.default';
    return 'changed';
  },
  dtype(graph, node) {
    if (!resultOf(node)) return;
    graph.tensor_values[resultOf(node)].dtype = 8;
    return 'changed';
  },
  rewire(graph, node, random) {
    const input = random.pick(tensorArguments(node));
    const earlier = graph.nodes.slice(0, graph.nodes.indexOf(node)).flatMap((other) => resultOf(other) ?? []);
    const old = input?.arg.as_tensor.name;
    const name = random.pick(
      earlier.slice(-40).filter((other) => other !== old && sameType(graph, other, old)),
    );
    if (!name) return;
    input.arg = tensor(name);
    return 'changed';
  },
  insert(graph, node, random) {
    const input = random.pick(tensorArguments(node));
    if (!input) return;
    const [source, name] = [input.arg.as_tensor.name, `inserted_${random.below(1e9)}`];
    const operator = random.pick(['relu.default', 'neg.default', 'tanh.default']);
    graph.nodes.splice(
      graph.nodes.indexOf(node),
      0,
      call(operator, { self: source }, name, { ...node.metadata }),
    );
    graph.tensor_values[name] = structuredClone(graph.tensor_values[source]);
    input.arg = tensor(name);
    return 'added';
  },
  remove(graph, node) {
    const [name, sources] = [resultOf(node), valuesIn(node.inputs)];
    if (!name || sources.length !== 1 || valuesIn(graph.outputs).includes(name)) return;
    if (
      !sameType(graph, name, sources[0]) ||
      !graph.nodes.some(({ inputs }) => valuesIn(inputs).includes(name))
    )
      return;
    graph.nodes.splice(graph.nodes.indexOf(node), 1);
    delete graph.tensor_values[name];
    for (const { inputs } of graph.nodes) {
      for (const { arg } of inputs) {
        for (const use of [
          arg.as_tensor,
          arg.as_tensors,
          arg.as_optional_tensors?.map((item) => item.as_tensor),
        ].flat())
          if (use?.name === name) use.name = sources[0];
      }
    }
    return 'removed';
  },
};

/**
 * A copy with `count` edits, and for each kind the targets that a diff should list. No edit touches a neighbour of
 * another, since two edits in one place can be told as one.
 */
export function edited(original, count, random) {
  const program = structuredClone(original);
  const { graph } = program.graph_module;
  const expected = { added: [], removed: [], changed: [] };
  const touched = new Set();
  for (let done = 0, attempts = 0; done < count && attempts < 2000; attempts++) {
    const node = random.pick(graph.nodes);
    const names = () => valuesIn([node.inputs, node.outputs]);
    const before = names();
    if (before.some((name) => touched.has(name))) continue;
    const kind = random.pick(Object.values(EDITS))(graph, node, random);
    if (!kind) continue;
    for (const name of [...before, ...names()]) touched.add(name);
    expected[kind].push((kind === 'added' ? graph.nodes[graph.nodes.indexOf(node) - 1] : node).target);
    done++;
  }
  for (const targets of Object.values(expected)) targets.sort();
  return { program, expected };
}
