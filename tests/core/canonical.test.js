import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { call, isFence, program, programOf, scrambled, valuesIn } from '../programs.js';
import {
  corpus,
  exportText,
  factsOf,
  filesIn,
  fixture,
  needsCorpus,
  seededRandom,
  withModel,
} from '../support.js';
import { shapes } from '../view/graphs.js';

const canonicalText = (input, options) =>
  withModel(input, async (model) => {
    const canonical = model.canonicalize(options);
    return exportText(canonical, 'json').finally(() => canonical.dispose());
  });
const canonicalOf = async (input) => JSON.parse(await canonicalText(input));
const nodesOf = (json) => json.graph_module.graph.nodes;
const archivesIn = (folder) =>
  filesIn(folder, '.pt2').filter((path) => factsOf(path)?.targets && factsOf(path).nodes < 3000);

async function checkTorchForm(folder) {
  const expected = (path) => path.replace(/\.pt2$/, '.canonical.json');
  const paths = filesIn(folder, '.pt2').filter(
    (path) => existsSync(expected(path)) && !/\/2\.[3-8]\//.test(path),
  );
  assert.ok(paths.length > 10);
  for (const path of paths) {
    const [ours, theirs] = [
      await canonicalText(path, { matchTorch: true }),
      readFileSync(expected(path), 'utf8'),
    ];
    if (/\/2\.(9|1[0-2])\//.test(path)) assert.deepEqual(JSON.parse(ours), JSON.parse(theirs), path);
    else assert.ok(ours === theirs, path);
  }
}

async function checkInvariance(folder, trials) {
  const random = seededRandom(1);
  for (const path of archivesIn(folder)) {
    const original = programOf(path);
    const canonical = await canonicalText(original);
    assert.ok((await canonicalText(Buffer.from(canonical))) === canonical, `${path}: twice is once`);
    for (let trial = 0; trial < trials; trial++) {
      assert.ok((await canonicalText(scrambled(original, random))) === canonical, `${path}: trial ${trial}`);
    }
  }
}

test("matchTorch gives PyTorch's form", () => checkTorchForm(fixture('export')));
test('also for the corpus', needsCorpus, () => checkTorchForm(corpus()));
test('names, symbol numbers and order leave no trace', () => checkInvariance(fixture('export'), 6));
test('nor in the corpus', needsCorpus, () => checkInvariance(corpus(), 2));

test("PyTorch's form is written only as JSON", () =>
  withModel(fixture('export/2.14/mlp.pt2'), async (model) => {
    const canonical = model.canonicalize({ matchTorch: true });
    await assert.rejects(canonical.export('py'), /only as JSON/);
    canonical.dispose();
  }));

test('order_a and order_b get the same graph', async () => {
  const [a, b] = await Promise.all(['a', 'b'].map((n) => canonicalOf(fixture(`export/2.14/order_${n}.pt2`))));
  const bare = ({ graph_module: { graph } }) => ({
    ...graph,
    nodes: graph.nodes.map((n) => ({ ...n, metadata: {} })),
  });
  assert.deepEqual(bare(a), bare(b));
});

test('how a program is called stays as it was', async () => {
  for (const name of ['constant_inputs', 'pytree_io', 'dynamic_shapes', 'module_call_signature']) {
    const path = fixture(`export/2.14/${name}.pt2`);
    const calling = ({ graph_module: { signature, module_call_graph: calls }, guards_code: guards }) => ({
      guards,
      given: signature.input_specs.flatMap(
        (spec) => spec.constant_input ?? (spec.user_input ? 'tensor' : []),
      ),
      calls: calls.map(({ fqn, signature: s }) => [fqn, s?.in_spec, s?.out_spec, s?.forward_arg_names]),
    });
    const canonical = await canonicalOf(path);
    assert.deepEqual(calling(canonical), calling(programOf(path)));
    for (const { signature } of canonical.graph_module.module_call_graph) {
      for (const value of valuesIn(signature)) assert.ok(value in canonical.graph_module.graph.tensor_values);
    }
  }
});

test('assertions come before the nodes that use what they check, and quote the new names', async () => {
  const random = seededRandom(2);
  const original = programOf(fixture('export/2.14/unbacked_size.pt2'));
  const { graph } = (await canonicalOf(scrambled(original, random))).graph_module;
  const assertions = graph.nodes.filter(({ target }) => target.includes('_assert_scalar'));
  assert.ok(assertions.length > 0);
  for (const { inputs } of assertions) {
    assert.match(inputs[1].arg.as_string, new RegExp(`expression u0 .* on node '${valuesIn(inputs)[0]}'`));
  }
  const [checked] = valuesIn(graph.nodes.find(({ target }) => target.includes('nonzero')).outputs);
  const users = graph.nodes.filter(
    (node) => valuesIn(node.inputs).includes(checked) && !/sym_|_assert/.test(node.target),
  );
  assert.ok(users.length > 0);
  for (const user of users) assert.ok(graph.nodes.indexOf(user) > graph.nodes.indexOf(assertions.at(-1)));
});

const OPERATIONS = {
  'sin.default': [1, (state, x) => ({ value: `sin(${x.value})` })],
  'add.Tensor': [2, (state, x, y) => ({ value: `add(${x.value},${y.value})` })],
  'alias.default': [1, (state, x) => x],
  'add_.Tensor': [2, (state, x, y) => Object.assign(x, { value: `add(${x.value},${y.value})` })],
  'rand_like.default': [1, (state) => ({ value: `draw${state.draws++}` })],
  'demo::log.default': [
    1,
    (state, x) => (state.log.push(x.value), Object.assign(x, { value: `log(${x.value})` })),
  ],
};

/** Runs a random program on formulas. Both inputs are one tensor, as they may be. */
function run({ graph_module: { graph } }) {
  const [state, input] = [{ draws: 0, log: [] }, { value: 'x' }];
  const values = new Map(valuesIn(graph.inputs).map((name) => [name, input]));
  for (const node of graph.nodes) {
    const [, operate] =
      OPERATIONS[node.target.replace('torch.ops.', '').replace('aten.', '').replace('demo.', 'demo::')];
    values.set(
      valuesIn(node.outputs)[0],
      operate(state, ...valuesIn(node.inputs).map((name) => values.get(name))),
    );
  }
  return [state, input, valuesIn(graph.outputs).map((name) => values.get(name))];
}

function randomProgram(random, operators, size) {
  const names = ['x', 'y'];
  const nodes = Array.from({ length: size }, (_, index) => {
    const operator = random.pick(operators);
    const args = ['self', 'other']
      .slice(0, OPERATIONS[operator][0])
      .map((name) => [name, random.pick(names)]);
    const path = random.pick(['a', 'a.b', 'c', 'c', undefined]);
    const frames = path?.split('.').map((_, at, parts) => parts.slice(0, at + 1).join('.'));
    const stack = frames && {
      nn_module_stack: ['', ...frames].map((name) => `L__self__${name},${name},M`).join(';'),
    };
    names.push(`t${index}`);
    return call(operator, Object.fromEntries(args), `t${index}`, stack);
  });
  return program(['x', 'y'], nodes, [random.pick(names), random.pick(names)]);
}

test('writes through aliases, random draws and unknown operators keep their meaning', async () => {
  const random = seededRandom(3);
  for (let trial = 0; trial < 400; trial++) {
    const original = randomProgram(random, Object.keys(OPERATIONS), 14);
    const canonical = await canonicalOf(original);
    assert.deepEqual(run(canonical), run(original), `trial ${trial}`);
    assert.deepEqual(await canonicalOf(scrambled(original, random, isFence)), canonical, `trial ${trial}`);
    assert.deepEqual(await canonicalOf(canonical), canonical, `trial ${trial}`);
  }
});

test('ties between identical dead nodes leave no trace', async () => {
  const random = seededRandom(4);
  for (let trial = 0; trial < 300; trial++) {
    const original = randomProgram(random, ['sin.default', 'sin.default', 'add.Tensor'], 30);
    for (const node of nodesOf(original)) node.metadata = {};
    assert.deepEqual(
      await canonicalOf(scrambled(original, random)),
      await canonicalOf(original),
      `trial ${trial}`,
    );
  }
});

test('nor does order in a graph so large that its arguments are moved', async () => {
  const original = shapes.tangled(33_000, seededRandom(5));
  assert.ok((await canonicalText(scrambled(original, seededRandom(6)))) === (await canonicalText(original)));
});

test("a module's nodes stay together, and its calls in order", async () => {
  const random = seededRandom(5);
  for (const name of ['transformer_layer', 'shared_module', 'conv_batchnorm']) {
    const original = programOf(fixture(`export/2.14/${name}.pt2`));
    const stacks = nodesOf(await canonicalOf(scrambled(original, random))).map(
      (n) => n.metadata.nn_module_stack,
    );
    const keys = stacks.map((stack) => stack.split(';').map((frame) => frame.split(',')[0]));
    const entered = keys.flatMap((frames, at) => frames.filter((key) => !keys[at - 1]?.includes(key)));
    assert.deepEqual(entered, [...new Set(entered)], name);
    for (const [at, key] of entered.entries()) assert.ok(entered.indexOf(key.replace(/@1$/, '')) <= at);
  }
});
