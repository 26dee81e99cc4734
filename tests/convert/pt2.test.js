// What can be told of a written archive without PyTorch, which judges it in tests/torch.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { crc32 } from 'node:zlib';
import { exportText, filesIn, fixture, withModel } from '../support.js';
import { programText, unzip, zip } from '../zip.js';

const mlp = fixture('export/2.14/mlp.pt2');
const convert = (input, options) => withModel(input, (model) => model.export('pt2', options));
const programOf = (archive) => JSON.parse(programText(archive));

async function noticesOf(input, options) {
  const notices = [];
  await convert(input, { ...options, onNotice: (notice) => notices.push(notice) });
  return notices.join('\n');
}

test('a conversion has the current schema, and converting it again changes nothing', async () => {
  for (const path of filesIn(fixture('export'), '.pt2').filter((name) => !name.includes('compiled_only'))) {
    const converted = await convert(path);
    assert.deepEqual(programOf(converted).schema_version, { major: 8, minor: 20 }, path);
    assert.deepEqual(await convert(converted), converted, path);
    if (/2\.14.(?!awkward)/.test(path)) assert.deepEqual(programOf(converted), programOf(path), path);
  }
});

test('each entry has its checksum, and starts on a boundary of 64 bytes', async () => {
  for (const torch of ['2.6', '2.14']) {
    const archive = Buffer.from(await convert(new URL('../../examples/gpt.pt2', import.meta.url), { torch }));
    let entries = 0;
    for (
      let at = archive.readUInt32LE(archive.length - 6);
      archive.readUInt32LE(at) === 0x02014b50;
      entries++
    ) {
      const header = archive.readUInt32LE(at + 42);
      const start = header + 30 + archive.readUInt16LE(header + 26) + archive.readUInt16LE(header + 28);
      assert.equal(start % 64, 0);
      assert.equal(
        crc32(archive.subarray(start, start + archive.readUInt32LE(at + 24))),
        archive.readUInt32LE(at + 16),
      );
      at += 46 + archive.readUInt16LE(at + 28);
    }
    assert.ok(entries >= 5);
  }
});

test('extra files, sample inputs and unknown entries are kept in each layout', async () => {
  const source = unzip(mlp)
    .set('mlp/extra/a/notes.txt', 'kept')
    .set('mlp/data/executorch/model.pte', 'compiled');
  const archive = zip([...source, ['__MACOSX/mlp/._models', 'litter'], ['mlp/models/.DS_Store', 'litter']]);
  const flat = await convert(archive, { torch: '2.7' });
  assert.equal(unzip(flat).get('extra_files/a/notes.txt').toString(), 'kept');
  assert.equal(unzip(flat).get('version').toString(), '8.7');
  const back = unzip(await convert(flat));
  for (const name of ['extra/a/notes.txt', 'data/executorch/model.pte', 'data/sample_inputs/model.pt']) {
    assert.deepEqual(back.get(`archive/${name}`), Buffer.from(source.get(`mlp/${name}`)));
  }
  assert.ok(![...back.values()].some((bytes) => bytes.toString() === 'litter'));
  await assert.rejects(
    convert(archive, { stripWeights: true }),
    /cannot be applied to data\/executorch\/model.pte/,
  );
  assert.ok(
    !unzip(await convert(archive, { stripWeights: true, program: 'model' })).has(
      'archive/data/executorch/model.pte',
    ),
  );
});

test('a package stays whole, and a chosen program gets the name that torch.export.load opens', async () => {
  const path = fixture('export/reported/two_programs.pt2');
  const namesIn = async (input) =>
    (await withModel(input, (model) => model.info())).graphs.map(({ name }) => name);
  const names = await namesIn(path);
  assert.deepEqual(await namesIn(await convert(path)), names);
  const chosen = await convert(path, { program: names[1] });
  assert.deepEqual(await namesIn(chosen), ['model']);
  assert.deepEqual(
    programOf(chosen),
    JSON.parse(await withModel(path, (model) => exportText(model, 'json', { program: names[1] }))),
  );
  await assert.rejects(convert(path, { torch: '2.6' }), /holds one program.*--program/);
  await assert.rejects(convert(fixture('export/reported/compiled_only.pt2')), /holds no graph/);
});

test('an old archive gets guards for its derived sizes, and a place for sample inputs', async () => {
  const converted = await convert(fixture('export/2.3/dynamic_shapes.pt2'));
  assert.match(programOf(converted).guards_code.join('\n'), /size\(\)\[0\] == \(.*size\(\)\[0\] \+ 1\)/);
  assert.equal(unzip(converted).get('archive/data/sample_inputs/model.pt').length, 0);
});

test('a graph alone becomes an archive only if nothing goes missing', async () => {
  await assert.rejects(convert(programOf(mlp)), /no data for the weight.*--strip-weights/);
  assert.deepEqual(programOf(await convert(programOf(mlp), { stripWeights: true })), programOf(mlp));
  const guarded = {
    ...programOf(fixture('export/2.14/dynamic_shapes.pt2')),
    guards_code: ["L['x'].size()[0] % 2 == 1"],
  };
  await assert.rejects(convert(guarded), /no sample inputs.*% 2 == 1/);
});

test('what a release cannot express is refused by name', async () => {
  await assert.rejects(
    convert(fixture('export/2.14/weight_dtypes.pt2'), { torch: '2.6' }),
    /2\.6 cannot load the dtype float8_e4m3fn/,
  );
  await assert.rejects(
    convert(fixture('export/2.14/while_loop.pt2'), { torch: '2.6' }),
    /2\.6 cannot run a while_loop/,
  );
  const newer = Buffer.from(
    programText(mlp).replace('aten.relu.default', 'aten._cudnn_attention_backward.default'),
  );
  await assert.rejects(
    convert(newer, { torch: '2.8', stripWeights: true }),
    /no operator aten._cudnn_attention_backward.default: the first release with it is 2\.9/,
  );
});

test('stripping leaves no byte of a weight', async () => {
  const stripped = unzip(await convert(fixture('export/2.8/weight_layouts.pt2'), { stripWeights: true }));
  const payloads = [...stripped].filter(([name]) =>
    /data\/(weights|constants)\/(?!.*config.json)/.test(name),
  );
  assert.ok(payloads.length >= 6 && payloads.every(([, bytes]) => bytes.length === 0));
});

test('dropped metadata is gone from subgraphs too, and a misspelled key is pointed out', async () => {
  const path = fixture('export/2.14/cond_nested.pt2');
  assert.match(programText(path), /programs\.py/);
  const text = programText(await convert(path, { dropMeta: ['stack_trace, torch_fn', 'custom'] }));
  assert.doesNotMatch(text, /programs\.py|stack_trace|torch_fn/);
  assert.match(text, /nn_module_stack/);
  assert.match(await noticesOf(path, { dropMeta: 'stacktrace' }), /no node has the metadata 'stacktrace'/);
  assert.match(
    await withModel(
      path,
      async (model) => (await model.export('json', { dropMeta: 'stack_trace' }), exportText(model, 'json')),
    ),
    /stack_trace/,
  );
});

test('a device is rewritten in the graph, the weights and the sample inputs', async () => {
  const moved = await convert(fixture('export/2.14/autocast_no_grad.pt2'), { device: 'cuda:1' });
  assert.ok(!Buffer.from(moved).includes('cpu'));
  assert.ok(!Buffer.from(await convert(moved, { device: 'cpu' })).includes('cuda'));
});

test('a module path that PyTorch cannot parse is mended, with a notice', async () => {
  assert.match(await noticesOf(fixture('export/2.14/awkward_names.pt2')), /cannot parse the module path/);
  assert.equal(await noticesOf(mlp), '');
});
