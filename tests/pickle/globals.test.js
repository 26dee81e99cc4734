import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { nativeProgram } from '../../tools/native.js';
import { corpus, filesIn, fixture, needsCorpus } from '../support.js';
import { unzip, withEntry, zip } from '../zip.js';

function listed(input) {
  const lines = execFileSync(nativeProgram('pickle_globals'), { input, encoding: 'utf8' }).split('\n');
  return lines.slice(0, -1).map((line) => line.split('\t'));
}

const bytes = (text) => Buffer.from(text, 'latin1');
const archive = (name) => readFileSync(fixture(`export/${name}.pt2`));
const unusual = (input) => listed(input).filter(([mark]) => mark !== 'ordinary');
const asSampleInputs = (pickle) => withEntry(archive('2.14/mlp'), 'sample_inputs/model.pt', () => pickle);
const namesIn = (pickle) => unusual(asSampleInputs(bytes(pickle))).map(([, , name]) => name);

test('each layout has its pickles found, and what PyTorch writes by itself is ordinary', () => {
  const entries = {
    '2.3/mlp': ['serialized_state_dict.pt'],
    '2.6/mlp': ['serialized_state_dict.pt', 'serialized_example_inputs.pt'],
    '2.8/mlp': ['mlp/data/weights/model.pt', 'mlp/data/sample_inputs/model.pt'],
    '2.14/mlp': ['mlp/data/sample_inputs/model.pt'],
  };
  for (const [name, expected] of Object.entries(entries)) {
    const rebuilding = listed(archive(name)).filter((line) => line[2] === 'torch._utils._rebuild_tensor_v2');
    assert.deepEqual(rebuilding.map(([, entry]) => entry).sort(), expected.sort());
    assert.deepEqual(unusual(archive(name)), []);
  }
});

test('every way to name a global is followed', () => {
  const cases = [
    ['cdemo\nrun\n.', 'demo.run'],
    ['(idemo\nRun\n.', 'demo.Run'],
    ['c__builtin__\nrepr\n.', 'builtins.repr'],
    ['\x80\x04\x8c\x04demo\x94\x8c\x03run\x9400N(NN1h\x00(0h\x01\x93.', 'demo.run'],
    ["Vd\\u0065mo\np7\n0g7\nS'r\\x75n'\n\x93.", 'demo.run'],
    ['\x8c\x04demo2\x93.', 'demo.demo'],
    ['\x8c\x05torchq\x00\x8c\x04demoq\x00h\x00\x8c\x04Size\x93.', 'demo.Size'],
    ['\x8c\x05torch\x8c\x0bSize.nested\x93.', 'torch.Size.nested'],
    ['\x82\x07.', "<entry 7 of copyreg's extension registry>"],
    ['\x8c\x04democ_codecs\nencode\n)R\x93.', '<a name that is computed while loading>'],
    ['\x8c\x05torchp1\n\x8c\x04demop+1\ng1\n\x8c\x04Size\x93.', '<a name that is computed while loading>'],
    // The decoder refuses these two.
    ['\x97NNbcdemo\nrun\n.', 'demo.run'],
    ['Nr\xff\xff\xff\x00cdemo\nrun\n.', 'demo.run'],
    ['I1\n.I2\n.}.cdemo\nrun\n.].\x00\x01', 'demo.run'],
    ['C\x1d\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.cdemo\ninside\n..', 'demo.inside'],
  ];
  for (const [pickle, name] of cases) assert.deepEqual(namesIn(pickle), [name], JSON.stringify(pickle));
});

test('a pickle that breaks off gives what came before, and a gap', () => {
  assert.deepEqual(namesIn('cdemo\nrun\n\xff'), [
    'demo.run',
    'near byte 11 of the pickle: 0xff is no opcode',
  ]);
});

test('a weight is scanned when its config says that it is pickled, also inside a zip', () => {
  const saved = zip(new Map([['archive/DATA.pkl', bytes('cdemo\nrun\n.')]]), { deflate: true });
  const raw = withEntry(archive('2.14/mlp'), 'weight_0', () => saved);
  assert.deepEqual(unusual(raw), []);
  const config = (edit) => withEntry(raw, 'weights_config.json', (text) => bytes(edit(text.toString())));
  const pickled = config((text) => text.replace('"use_pickle": false', '"use_pickle": true'));
  const expected = [['other', 'mlp/data/weights/weight_0', 'demo.run']];
  assert.deepEqual(unusual(pickled), expected);
  assert.deepEqual(unusual(zip(unzip(pickled), { deflate: true })), expected);
  const elsewhere = config((text) => text.replace('"weight_1"', '"custom_obj_9"'));
  assert.ok(unusual(elsewhere).some(([mark, entry]) => mark === 'gap' && entry.endsWith('custom_obj_9')));
});

test('no file of the corpus has a gap, and each pickle imports something', needsCorpus, () => {
  for (const path of [
    ...filesIn(corpus('export'), 'weight_layouts.pt2'),
    ...filesIn(corpus('reported'), '.pt2'),
  ]) {
    assert.deepEqual(
      listed(readFileSync(path)).filter(([mark]) => mark === 'gap'),
      [],
      path,
    );
  }
  for (const path of filesIn(corpus('fx'), 'symbolic_trace.pkl')) {
    const names = listed(readFileSync(path)).map(([mark, , name]) => `${mark} ${name}`);
    assert.ok(names.includes('other torch.fx._graph_pickler._NodePickleData'), path);
    assert.ok(names.includes('ordinary torch.FloatStorage'), path);
  }
});
