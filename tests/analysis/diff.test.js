import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { diff } from '../../wasm/index.js';
import { call, program, programOf, scrambled, subgraphsOf } from '../programs.js';
import {
  corpus,
  factsOf,
  filesIn,
  fixture,
  fxlens,
  needsCorpus,
  root,
  scratchFolder,
  seededRandom,
  withModel,
} from '../support.js';
import { withEntry } from '../zip.js';
import { edited } from './edits.js';

const at = (name) => fixture(`export/2.14/${name}.pt2`);
const diffOf = (a, b, options) =>
  withModel(a, (before) => withModel(b, (after) => diff(before, after, options)));
const hashOf = (input, options) => withModel(input, (model) => model.hash(options));
const targetsOf = (report) =>
  Object.fromEntries(
    ['added', 'removed', 'changed'].map((kind) => [kind, report[kind].map((n) => n.target).sort()]),
  );

/** The diff after `edit` has changed a copy of a fixture's program. The hash must agree with it. */
async function diffAfter(name, edit) {
  const [before, after] = [programOf(at(name)), programOf(at(name))];
  edit(after.graph_module.graph, after);
  const report = await diffOf(before, scrambled(after, seededRandom(1)));
  assert.equal(report.different, (await hashOf(before)) !== (await hashOf(after)));
  return report;
}

test('other names and another order are no difference, to the diff or the hash', async () => {
  const random = seededRandom(1);
  for (const path of filesIn(fixture('export'), '.pt2').filter((file) => factsOf(file)?.targets)) {
    const original = programOf(path);
    const other = scrambled(original, random);
    const report = await diffOf(original, other);
    assert.equal(report.different, false, `${path}: ${JSON.stringify(report)}`);
    assert.equal(await hashOf(other), await hashOf(original), path);
  }
  assert.equal((await diffOf(at('order_a'), at('order_b'))).different, false);
  assert.equal(await hashOf(at('order_a')), await hashOf(at('order_b')));
});

async function checkEdits(paths, trialsEach) {
  const random = seededRandom(2);
  let exact = 0;
  for (const path of paths) {
    const original = programOf(path);
    for (const node of original.graph_module.graph.nodes)
      node.metadata = { nn_module_stack: node.metadata.nn_module_stack };
    await withModel(original, async (before) => {
      const hash = await before.hash();
      for (let trial = 0; trial < trialsEach; trial++) {
        const { program: changed, expected } = edited(original, 1 + (trial % 10), random);
        await withModel(scrambled(changed, random), async (after) => {
          const report = await diff(before, after);
          assert.ok(report.different && (await after.hash()) !== hash, `${path}: trial ${trial}`);
          exact += JSON.stringify(targetsOf(report)) === JSON.stringify(expected);
        });
      }
    });
  }
  assert.ok(exact >= 0.99 * paths.length * trialsEach, `${exact} of ${paths.length * trialsEach} were exact`);
}

test('random edits are reported exactly', () => checkEdits([join(root, 'examples/gpt.pt2')], 200));
test("also in the corpus's models", needsCorpus, () =>
  checkEdits(
    ['llama_2', 'bert_12', 'gpt2_12', 'shufflenet', 'squeezenet'].map((n) => corpus(`models/${n}.pt2`)),
    60,
  ),
);

test('a third layer is added nodes and nothing else', needsCorpus, async () => {
  const report = await diffOf(corpus('models/llama_2.pt2'), corpus('models/llama_3.pt2'));
  assert.deepEqual([report.removed, report.changed, report.signature], [[], [], []]);
  assert.ok(
    report.added.length > 50 && report.added.every(({ module }) => module.startsWith('model.layers.2')),
  );
});

test('edits next to each other are told apart by their operators', async () => {
  const chain = (...operators) => {
    const nodes = operators.map((name, at) =>
      call(`${name}.default`, { self: at ? `t${at - 1}` : 'x' }, `t${at}`),
    );
    return program(['x'], nodes, [nodes.at(-1).name]);
  };
  const report = await diffOf(chain('neg', 'exp', 'abs', 'tanh'), chain('neg', 'abs', 'tanh', 'sin'));
  assert.deepEqual(targetsOf(report), {
    added: ['torch.ops.aten.sin.default'],
    removed: ['torch.ops.aten.exp.default'],
    changed: [],
  });
});

test('shapes that follow from an input are summarised', async () => {
  const report = await diffAfter('mlp', (graph) => {
    for (const [name, meta] of Object.entries(graph.tensor_values))
      if (!name.startsWith('p_')) meta.sizes[0].as_int = 9;
  });
  assert.deepEqual([report.changed, report.reshaped, report.signature.length], [[], 3, 1]);
  assert.match(report.signature[0].after, /f32\[9, 4\]/);
});

test('an edit inside a subgraph is found there', async () => {
  const report = await diffAfter('cond_nested', (graph) => {
    const [branch] = graph.nodes.flatMap(subgraphsOf);
    branch.graph.nodes.find(({ target }) => target.includes('aten.max')).target =
      'torch.ops.aten.mean.default';
  });
  assert.equal(report.changed.length, 1);
  assert.ok(report.changed[0].subgraph);
  assert.equal(report.changed[0].differences[0].what, 'operator');
});

test('ranges, guards, pytree keys and the order of results count', async () => {
  const range = await diffAfter(
    'dynamic_shapes',
    (_, { range_constraints: r }) => (Object.values(r)[0].max_val = 999),
  );
  assert.match(range.ranges[0].after, /999/);
  const guard = await diffAfter('dynamic_shapes', (_, json) => json.guards_code.pop());
  assert.deepEqual(
    guard.guards.map(({ after }) => after),
    [null],
  );
  const keys = await diffAfter(
    'pytree_io',
    (
      _,
      {
        graph_module: {
          module_call_graph: [{ signature }],
        },
      },
    ) => {
      signature.in_spec = signature.in_spec.replace('\\"a\\"', '\\"renamed\\"');
    },
  );
  assert.match(keys.signature[0].after, /'renamed'/);
  const nodes = [call('sin.default', { self: 'x' }, 'a'), call('cos.default', { self: 'x' }, 'b')];
  const swapped = await diffOf(program(['x'], nodes, ['a', 'b']), program(['x'], nodes, ['b', 'a']));
  assert.equal(swapped.signature.length, 2);
});

test("the names of a call's arguments do not count, in guards either", async () => {
  const report = await diffAfter('dynamic_shapes', (_, json) => {
    json.graph_module.module_call_graph[0].signature.forward_arg_names[0] = 'first';
    json.guards_code = json.guards_code.map((guard) => guard.replaceAll("L['x']", "L['first']"));
  });
  assert.equal(report.different, false);
});

test('a read that moves across a write is a change', async () => {
  const [read, write] = [
    call('sin.default', { self: 'x' }, 'a'),
    call('add_.Tensor', { self: 'x', other: 1 }, 'b'),
  ];
  const [before, after] = [
    program(['x'], [read, write], ['a', 'b']),
    program(['x'], [write, read], ['a', 'b']),
  ];
  assert.deepEqual(
    (await diffOf(before, after)).changed.map(({ differences }) => differences[0].what),
    ['order'],
  );
  assert.notEqual(await hashOf(before), await hashOf(after));
});

const withFirstFloat = (path, entry, change) =>
  withEntry(path, entry, (bytes) => {
    const copy = Buffer.from(bytes);
    copy.writeFloatLE(copy.readFloatLE(0) + change);
    return copy;
  });

test("a constant's data always counts, and a parameter's on request", async () => {
  const constant = withFirstFloat(at('tensor_constants'), 'constants/tensor_0', 4);
  assert.notEqual(await hashOf(constant), await hashOf(at('tensor_constants')));
  assert.equal((await diffOf(at('tensor_constants'), constant)).constants[0].data.differing, 1);

  const retrained = withFirstFloat(at('mlp'), 'weights/weight_0', 0.5);
  assert.equal(await hashOf(retrained), await hashOf(at('mlp')));
  assert.notEqual(await hashOf(retrained, { weights: true }), await hashOf(at('mlp'), { weights: true }));
  assert.equal((await diffOf(at('mlp'), retrained)).different, false);
  const [{ name, data }] = (await diffOf(at('mlp'), retrained, { weights: true })).weights;
  assert.deepEqual(
    [name, data.elements, data.differing, data.largest.toFixed(5)],
    ['net.0.weight', 32, 1, '0.50000'],
  );
  await assert.rejects(hashOf(programOf(at('mlp')), { weights: true }), /no data/);
});

async function checkUpgrades(folder) {
  const hashes = new Map();
  for (const path of filesIn(folder, '.pt2').filter((file) => factsOf(file)?.outputs)) {
    await withModel(path, async (model) => {
      const [hash, canonical] = [await model.hash({ weights: true }), model.canonicalize()];
      for (const written of [await model.export('pt2'), await canonical.export('pt2')]) {
        assert.equal(await hashOf(written, { weights: true }), hash, path);
        assert.equal((await diffOf(path, written, { weights: true })).different, false, path);
      }
      canonical.dispose();
      // Old releases make mutation_in_place functional, and so the same program.
      const name = path.replace(/.*\/|_(a|b|in_place|functional)(?=\.)/g, '');
      assert.equal(hashes.get(hash) ?? name, name, 'two programs share a hash');
      hashes.set(hash, name);
    });
  }
}

test('a file, its upgrade and its canonical form agree', () => checkUpgrades(fixture('export')));
test('in the corpus too', needsCorpus, () => checkUpgrades(corpus('export')));

test('a program and its Python code have the same nodes', async () => {
  for (const name of ['transformer_layer', 'cond_nested', 'multiple_outputs']) {
    const code = await withModel(at(name), (model) => model.export('py'));
    assert.deepEqual(targetsOf(await diffOf(at(name), code)), { added: [], removed: [], changed: [] }, name);
  }
});

test('the commands', (t) => {
  assert.match(
    fxlens(['hash', at('order_a'), at('order_b')]).stdout,
    /^([0-9a-f]{64}) {2}.*order_a.pt2\n\1 {2}.*order_b.pt2\n$/,
  );
  const partly = fxlens(['hash', 'absent.pt2', at('mlp')]);
  assert.deepEqual([partly.status, partly.stdout.split('\n').length], [2, 2]);
  const same = fxlens(['diff', at('order_a'), at('order_b')]);
  assert.deepEqual([same.status, same.stdout], [0, '']);
  const picture = join(scratchFolder(t), 'change.svg');
  const other = fxlens(['diff', at('mlp'), at('awkward_names'), '-o', picture]);
  assert.equal(other.status, 1);
  assert.match(other.stdout, /^net\.1\n {2}[-~] relu/m);
  assert.ok(
    !other.stdout.includes('\x1b') &&
      fxlens(['diff', at('mlp'), at('order_a'), '--color']).stdout.includes('\x1b[32m'),
  );
  assert.match(readFileSync(picture, 'utf8'), /<svg/);
  assert.equal(JSON.parse(fxlens(['diff', at('mlp'), at('mlp'), '--json']).stdout).different, false);
});
