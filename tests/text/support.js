// Graphs as rows that can be compared, by way of the CSV export.
import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { nodesOf } from '../pickle/facts.js';
import { exportText, withModel } from '../support.js';

export const withText = (text, action) => withModel(Buffer.from(text), action);

export async function rowsOf(model, options) {
  return parse(await exportText(model, 'csv', options), { columns: true });
}

export const columns = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));

export const namesOf = (model) => model.info().graphs.map(({ name }) => name);

/** Generated code calls `torch._C._nn.linear` by that name, and `print(graph)` may find another for it. */
const lastWord = (target) => target.match(/(\w+)\W*$/)[1];

/** With `shapes`, the text must describe each tensor that the facts do. */
export async function assertMatchesFacts(model, facts, { shapes }) {
  const nodes = await nodesOf(model);
  assert.deepEqual(columns(nodes, 'name', 'op'), columns(facts, 'name', 'op'));
  for (const [index, fact] of facts.entries()) {
    const node = nodes[index];
    assert.deepEqual(node.inputs, [...new Set(fact.inputs)].sort(), fact.name);
    if (/^<|^torch\.(?!ops\.)/.test(fact.target)) {
      const name = fact.target.match(/^<(?:built-in )?\w+ (\w+)/)?.[1] ?? lastWord(fact.target);
      assert.equal(lastWord(node.target), name);
    } else if (fact.op !== 'placeholder') {
      const bare = (target) => target.replace(/^torch\.ops\.(higher_order\.)?|^_(?=operator)/, '');
      assert.equal(bare(node.target), bare(fact.target));
    }
    if (!shapes || !fact.shape || fact.op === 'output') continue;
    assert.deepEqual(
      [node.dtype, node.shape],
      [fact.dtype.replace(/^(torch\.)?/, 'torch.'), fact.shape],
      fact.name,
    );
  }
}
