import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { programOf } from '../programs.js';
import { corpus, filesIn, fixture, fxlens, needsCorpus, withModel } from '../support.js';
import { unzip, withEntry } from '../zip.js';

const at = (name) => fixture(`export/2.14/${name}.pt2`);

function withProgram(name, edit) {
  const json = programOf(at(name));
  edit(json.graph_module, json);
  return withEntry(at(name), 'models/model.json', () => JSON.stringify(json));
}

/** Each file that PyTorch cannot load as it is, with the reason. */
const KNOWN = { awkward_names: 'module path', custom_operator: 'operator', namedtuple_io: 'import' };

async function checkSound(folders) {
  const paths = folders.flatMap((folder) =>
    ['.pt2', '.pkl', '.pt', '.gpickle'].flatMap((end) => filesIn(folder, end)),
  );
  for (const path of paths) {
    const { problems, unjudged } = await withModel(path, (model) => model.check());
    const excuse = Object.entries(KNOWN).find(([name]) => path.endsWith(`${name}.pt2`))?.[1];
    assert.deepEqual(
      problems.filter(({ kind }) => kind !== excuse),
      [],
      path,
    );
    assert.ok(unjudged.length > 0);
  }
}

test('sound files pass', () => checkSound([fixture('export')]));
test('those of the corpus too', needsCorpus, () => checkSound([corpus()]));

function withFlippedWeight() {
  const bytes = readFileSync(at('mlp'));
  const [, weight] = [...unzip(bytes)].find(([name]) => name.endsWith('weight_0'));
  bytes[bytes.indexOf(weight)] ^= 1;
  return bytes;
}

const DAMAGE = [
  [
    /dangling name.*'nowhere'/,
    () => withProgram('mlp', ({ graph }) => (graph.nodes[1].inputs[0].arg.as_tensor.name = 'nowhere')),
  ],
  [
    /dangling name.*'gone'/,
    () =>
      withProgram(
        'module_call_signature',
        ({ module_call_graph: calls }) => (calls[1].signature.inputs[0].as_tensor.name = 'gone'),
      ),
  ],
  [/out of step/, () => withProgram('mlp', ({ signature }) => signature.input_specs.pop())],
  [
    /out of step.*'other'/,
    () =>
      withProgram(
        'mutation_functional',
        ({ signature }) => (signature.output_specs[0].buffer_mutation.buffer_name = 'other'),
      ),
  ],
  [/net\.0\.weight.*missing/, () => withEntry(at('mlp'), 'weight_0', () => null)],
  [/net\.0\.weight.*too short/, () => withEntry(at('mlp'), 'weight_0', (bytes) => bytes.subarray(4))],
  [/net\.0\.weight.*zeros/, () => withEntry(at('mlp'), 'weight_0', () => '')],
  [
    /'unheard.of' is missing/,
    () =>
      withProgram(
        'mlp',
        ({ signature }) => (signature.input_specs[0].parameter.parameter_name = 'unheard.of'),
      ),
  ],
  [
    /stored as f32\[8, 4\].*f32\[9, 4\]/,
    () => withProgram('mlp', ({ graph }) => (graph.tensor_values.p_net_0_weight.sizes[0].as_int = 9)),
  ],
  [/weight_0.*(CRC|checksum)/, withFlippedWeight],
  [/sample inputs is missing/, () => withEntry(at('mlp'), 'model.pt', () => null)],
  [
    /symbol s\d+ has no range/,
    () => withProgram('dynamic_shapes', (_, json) => (json.range_constraints = {})),
  ],
  [/cannot parse the nn_module_stack/, () => readFileSync(at('awkward_names'))],
  [/demo\.scaled.*registered/, () => readFileSync(at('custom_operator'))],
  [
    /Python function torch\.hub\.load/,
    () => withProgram('mlp', ({ graph }) => (graph.nodes[1].target = 'torch.hub.load')),
  ],
  [
    /imports os\.system/,
    () =>
      withEntry(at('mlp'), 'model.pt', () => Buffer.from('\x80\x02cos\nsystem\nU\x04true\x85R.', 'latin1')),
  ],
  [
    /guard.*__import__/,
    () => withProgram('mlp', (_, json) => json.guards_code.push("__import__('os').getpid() > 0")),
  ],
  [/guard.*__class__/, () => withProgram('mlp', (_, json) => json.guards_code.push("L['x'].__class__ == 1"))],
  [
    /symbolic size.*getpid/,
    () =>
      withProgram(
        'dynamic_shapes',
        ({ graph }) => (graph.tensor_values.x.sizes[0].as_expr.expr_str = "__import__('os').getpid()"),
      ),
  ],
  [
    /no identifier: x=print/,
    () =>
      withProgram(
        'mlp',
        ({ module_call_graph: [root] }) => (root.signature.forward_arg_names = ['x=print(1)']),
      ),
  ],
];

for (const [expected, damage] of DAMAGE) {
  test(`check finds ${expected.source}`, () => {
    const { status, stdout, stderr } = fxlens(['check', '-', '--json'], { input: damage() });
    assert.equal(status, 1, stderr);
    assert.match(
      JSON.parse(stdout)
        .problems.map(({ message }) => message)
        .join('\n'),
      expected,
    );
  });
}

test('it lists imports and what it cannot judge, and calls nothing safe', () => {
  const { status, stdout } = fxlens(['check', at('mlp')]);
  assert.equal(status, 0);
  assert.match(stdout, /no problems found[^]*_rebuild_tensor_v2[^]*Not judged/);
  assert.doesNotMatch(stdout, /safe/i);
  assert.equal(fxlens(['check', '-'], { input: 'PK' }).status, 2);
});
