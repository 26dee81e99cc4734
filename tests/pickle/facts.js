// A model's root graph in the form of the facts that PyTorch and Entangle wrote beside each file.
import assert from 'node:assert/strict';
import { exportText } from '../support.js';

export async function nodesOf(model, options) {
  const graph = JSON.parse(await exportText(model, 'node-link', options));
  const nodes = new Map();
  for (const { id, op, target, dtype, tensor_shape: shape, subgraph } of graph.nodes) {
    const tensor = shape && { dtype: `torch.${dtype}`, shape: shape.map(String) };
    if (!subgraph) nodes.set(id, { name: id, op, target, inputs: [], ...tensor });
  }
  for (const { source, target } of graph.edges) {
    if (nodes.has(source)) nodes.get(target).inputs.push(source);
  }
  // The output defines no value. ShapeProp gives it the tensor that it returns.
  const output = [...nodes.values()].at(-1);
  const { dtype, shape } = nodes.get(output.inputs[0]) ?? {};
  if (output.inputs.length === 1) Object.assign(output, { dtype, shape });
  return [...nodes.values()].map((node) => ({ ...node, inputs: node.inputs.sort() }));
}

/** We may know a tensor that the facts do not describe, but not the other way round. */
export async function assertFacts(
  model,
  facts,
  { fields = ['name', 'op', 'target', 'dtype', 'shape'] } = {},
) {
  const nodes = await nodesOf(model);
  assert.equal(nodes.length, facts.length);
  facts.forEach((fact, index) => {
    const stated = fields.filter((field) => field in fact);
    const pick = (node) => Object.fromEntries(stated.map((field) => [field, node[field]]));
    // sympy puts a second pair of brackets around a division within a product.
    const shape = fact.shape?.map((size) => size.replace(/\((\([^()]*\))\)/g, '$1'));
    assert.deepEqual(pick(nodes[index]), pick({ ...fact, shape }));
    assert.deepEqual(nodes[index].inputs, [...new Set(fact.inputs)].sort(), fact.name);
  });
}
