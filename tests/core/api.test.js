import assert from 'node:assert/strict';
import { copyFileSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gzipSync } from 'node:zlib';
import { FxlensError, load } from '../../wasm/index.js';
import { programOf } from '../programs.js';
import { exportText, fixture, fxlens, scratchFolder, seededRandom, withModel } from '../support.js';
import { programText, unzip, zip } from '../zip.js';

const path = fixture('export/2.14/tensor_constants.pt2');
const bytes = readFileSync(path);
const text = programText(path);
const jsonOf = (input) => withModel(input, (model) => exportText(model, 'json'));

test('every kind of source, and every way of saving the file, gives the same program', async () => {
  const entries = [...unzip(path)];
  const inputs = {
    path,
    url: pathToFileURL(path),
    bytes: new Uint8Array(bytes),
    buffer: new Uint8Array(bytes).buffer,
    blob: new Blob([bytes]),
    file: new File([bytes], 'named.onnx'),
    deflated: zip(entries, { deflate: true }),
    zip64: zip(entries, { zip64: true }),
    reversed: zip(entries.toReversed()),
    nested: zip([['__MACOSX/._x', 'x'], ...entries.map(([name, data]) => [`Downloads/${name}`, data])]),
    rootless: zip(entries.map(([name, data]) => [name.replace(/^[^/]*\//, ''), data])),
    gzippedArchive: gzipSync(bytes),
    json: Buffer.from(text),
    gzipped: gzipSync(text),
    edited: Buffer.from(
      `\ufeff\r\n${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}\r\n`,
    ),
  };
  for (const [kind, input] of Object.entries(inputs)) assert.ok((await jsonOf(input)) === text, kind);
});

test('a URL works whether or not the server honours ranges', async (t) => {
  const server = createServer(({ url, headers }, response) => {
    const [, from, to] = (url === '/ranged' && headers.range?.match(/(\d*)-(\d*)/)) || [];
    if (url === '/absent') return response.writeHead(404).end();
    if (from === undefined) return response.end(bytes);
    const start = from ? +from : Math.max(0, bytes.length - to);
    const part = bytes.subarray(start, from && to ? +to + 1 : undefined);
    response
      .writeHead(206, { 'content-range': `bytes ${start}-${start + part.length - 1}/${bytes.length}` })
      .end(part);
  });
  await new Promise((ready) => server.listen(0, '127.0.0.1', ready));
  t.after(() => server.close().closeAllConnections());
  const url = (name) => `http://127.0.0.1:${server.address().port}/${name}`;
  const hash = await withModel(path, (model) => model.hash());
  for (const name of ['ranged', 'whole'])
    assert.equal(await withModel(url(name), (model) => model.hash()), hash);
  await assert.rejects(load(url('absent')), /404/);
});

test('integers stay exact to 64 bits, floats bit for bit, and strings whole', async () => {
  const values = [
    '{"as_int": 6364136223846793005}',
    '{"as_int": -9223372036854775808}',
    '{"as_float": 1.0}',
    '{"as_float": -0.0}',
    '{"as_float": 5e-324}',
    '{"as_float": 0.30000000000000004}',
    '{"as_float": Infinity}',
    '{"as_float": "NaN"}',
    '{"as_string": "a\\u0000\\ud83d\\ude00"}',
  ];
  const inputs = values.map((value) => `{"name": "extra", "arg": ${value}, "kind": 2}, `).join('');
  const input = text.replace(/("target": "[^"]*", "inputs": \[)/, `$1${inputs}`);
  assert.equal(await jsonOf(Buffer.from(input)), input);
});

test('strings survive wherever their quotes, brackets and escapes fall', async () => {
  const random = seededRandom(1);
  const parts = ['"', '\\', '\\\\', '}', '{', ']', '\n', 'a', 'some words', 'u', 'é', '\0'];
  const string = () => Array.from({ length: random.below(30) }, () => random.pick(parts)).join('');
  for (let round = 0; round < 200; round++) {
    const json = JSON.parse(text);
    const { nodes, tensor_values: tensors } = json.graph_module.graph;
    const [start, note] = [string(), string()];
    for (const node of nodes) node.metadata = { same: note, longer: start + string(), shorter: start };
    for (const tensor of Object.values(tensors))
      tensor.novelty = random.pick([note, start, '}}', '{ '.repeat(round % 9)]);
    assert.deepEqual(JSON.parse(await jsonOf(json)), json);
  }
});

test('a NUL that was saved without its escape does not cut a string short', async () => {
  const json = JSON.parse(text);
  json.graph_module.graph.nodes[0].metadata = { plain: 'a\0b', escaped: 'a\n\0b' };
  assert.deepEqual(
    JSON.parse(await jsonOf(Buffer.from(JSON.stringify(json).replaceAll('\\u0000', '\0')))),
    json,
  );
});

test("a newer schema's fields and cases survive, and their values are renamed", async () => {
  const json = programOf(fixture('export/2.14/mlp.pt2'));
  const { graph } = json.graph_module;
  json.schema_version.minor = 99;
  json.novelty = graph.nodes[0].novelty = graph.tensor_values.x.novelty = { deep: [1, null] };
  graph.nodes[2].inputs.push({ name: 'more', arg: { as_novelty: [{ name: 'linear' }] }, kind: 2 });
  assert.deepEqual(JSON.parse(await jsonOf(json)), json);
  const { stdout } = fxlens(['canonicalize', '-', '-'], { input: JSON.stringify(json) });
  const [first, , last] = JSON.parse(stdout).graph_module.graph.nodes;
  assert.deepEqual(last.inputs.at(-1).arg.as_novelty, [first.outputs[0].as_tensor]);
});

test('a model outlives its parent, streams, and refuses work once disposed', async () => {
  const model = await load(path);
  const canonical = model.canonicalize();
  model[Symbol.dispose]();
  model.dispose();
  assert.throws(() => model.info(), /disposed/);
  const streamed = Buffer.from(await new Response(canonical.stream('pt2')).arrayBuffer());
  assert.ok(streamed.equals(await canonical.export('pt2')));
  await assert.rejects(canonical.export('pt2', { signal: AbortSignal.abort() }), { name: 'AbortError' });
  await assert.rejects(
    canonical.export('onnx'),
    (error) => error instanceof FxlensError && error.code === 'bad-request',
  );
  canonical.dispose();
});

test('info describes packages, sizes as people write them, and compiled code', () => {
  const info = (name) => JSON.parse(fxlens(['info', fixture(`export/${name}.pt2`), '--json']).stdout);
  assert.equal(info('reported/two_programs').graphs.length, 2);
  for (const release of ['2.3', '2.14'])
    assert.match(info(`${release}/dynamic_shapes`).graphs[0].inputs[1].sizes[0], /^s\d+ \+ 1$/);
  assert.match(
    fxlens(['info', fixture('export/reported/compiled_only.pt2')]).stdout,
    /AOTInductor[^]*Contents/,
  );
});

test('IN may be OUT', async (t) => {
  const copy = join(scratchFolder(t), 'model.pt2');
  copyFileSync(path, copy);
  assert.equal(fxlens(['canonicalize', copy, copy]).status, 0);
  const hashOf = (input) => withModel(input, (model) => model.hash({ weights: true }));
  assert.notEqual(programText(copy), text);
  assert.equal(await hashOf(copy), await hashOf(path));
});

test('every command has help', () => {
  const names = [...fxlens(['--help']).stdout.matchAll(/^ {2}([a-z]+) {2}/gm)].map(([, name]) => name);
  assert.ok(names.length >= 9);
  for (const name of names)
    assert.match(fxlens([name, '--help']).stdout, new RegExp(`Usage: fxlens ${name} `));
});
