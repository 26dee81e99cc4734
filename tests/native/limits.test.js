// Input that is built to exhaust time, memory or the stack. The native build gets a second of processor time and
// 500 MB to refuse it. What is within the limits must go through every operation, on WASM's small stack too.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { nativeProgram } from '../../tools/native.js';
import { list, moduleCalling, pickle } from '../pickle/build.js';
import { fixture, fxlens, scratchFolder, withModel } from '../support.js';
import { programText, unzip, withEntry, zip } from '../zip.js';
import { compareBuilds } from './builds.js';

const DEEP = 100000;
const mlp = fixture('export/2.14/mlp.pt2');

const nested = (depth, opening, inside, closing) => opening.repeat(depth) + inside + closing.repeat(depth);
const wrapped = (depth, inside, wrap) => Array.from({ length: depth }).reduce(wrap, inside);
const code = (line, input = 'x') => `def forward(self, ${input}):\n    ${line};  x = None\n    return y\n`;
const nodeList = (args) =>
  `graph():\n    %y : [num_users=1] = call_function[target=f](args = (${args},), kwargs = {})\n    return y`;
const entangle = (args, meta = '') =>
  `Graph[rank=0](fw, gid=0) [\nNode[rank=0](op=call_function, name=y, target='f', args=(${args},), kwargs={}, other_meta={${meta}})\n]`;
const withSize = (size) =>
  programText(mlp).replace('{"as_int": 8}', `{"as_expr": {"expr_str": "${size}", "hint": null}}`);

function nestedClasses(depth) {
  const level = (at) =>
    [
      'class g(torch.nn.Module):',
      ' def forward(self):',
      '  g = self.g',
      '  y = torch.f(g);  g = None',
      '  return y',
    ].map((line) => ' '.repeat(at) + line);
  return Array.from({ length: depth }, (_, at) => level(at))
    .flat()
    .join('\n');
}

/** The archive with its last entry listed many times, under other names. */
function overlapping() {
  const extra = Array.from({ length: 2000 }, (_, at) => [`mlp/extra/${at}`, at ? '' : Buffer.alloc(1 << 20)]);
  const bytes = zip([...unzip(mlp), ...extra]);
  const first = bytes.lastIndexOf('mlp/extra/0') - 46;
  for (let at = first; (at = bytes.indexOf('PK\x01\x02', at + 4)) > 0;) {
    bytes.copy(bytes, at + 16, first + 16, first + 28);
    bytes.copy(bytes, at + 42, first + 42, first + 46);
  }
  return bytes;
}

function withWideField(signature, offset, value) {
  const bytes = zip(unzip(mlp), { zip64: true });
  bytes.writeBigUInt64LE(value, bytes.lastIndexOf(signature) + offset);
  return bytes;
}

const spaces = () => Buffer.alloc(64 << 20, ' ');
const doubling = () => wrapped(80, list(1), (inner) => list(inner, inner));

const REFUSED = {
  'a zip bomb': [
    () => zip(unzip(withEntry(mlp, 'model.json', spaces)), { deflate: true }),
    /inflate|ratio|expand/,
  ],
  'a gzip bomb': [() => gzipSync(spaces()), /inflate|ratio|expand/],
  'overlapping entries': [overlapping, /overlap/],
  'a count of entries past 64 bits of memory': [
    () => withWideField('PK\x06\x06', 32, 2n ** 62n),
    /entries|directory/,
  ],
  'an entry whose size overflows': [
    () => withWideField('mlp/models/model.json', 33, 2n ** 64n - 9n),
    /model\.json|entry/,
  ],
  'a pickle that doubles 80 times': [() => pickle(moduleCalling([doubling()])), /limit|expand|shared/],
  'a pickle that claims a huge string': [
    () => Buffer.from('\x80\x04\x8d\xff\xff\xff\xff\xff\xff\xff\x7fabc.', 'latin1'),
    /./,
  ],
  'nested JSON': [() => programText(mlp).replace(/}$/, `, "extra": ${nested(DEEP, '[', '', ']')}}`), /nest/],
  'nested brackets in code': [() => code(`y = f(${nested(DEEP, '[', 'x', ']')})`), /line 2.*nest/],
  'a chain of operators in code': [() => code(`y = f(${'1 + '.repeat(DEEP)}1)`), /line 2.*nest/],
  'a chain of attributes in code': [() => code(`y = self${'.a'.repeat(DEEP)}`), /line 2.*nest/],
  'lists that hold one another by name': [
    () => code(`a = [x]${'\n    a = [a]'.repeat(DEEP)}\n    y = f(a)`),
    /nest/,
  ],
  'nested brackets in a list of nodes': [() => nodeList(nested(DEEP, '[', '1', ']')), /line 2.*nest/],
  "nested brackets in Entangle's text": [() => entangle(nested(DEEP, '[', '1', ']')), /line 2.*nest/],
  'a tensor of 100,000 dimensions': [
    () => code('y = f(x)', `x: "f32[${'s0, '.repeat(DEEP)}1]"`),
    /dimensions/,
  ],
  'nested classes': [() => nestedClasses(1000), /nest/],
  'a function that starts again and again': [() => 'def forward(self, x):\n'.repeat(DEEP), /line/],
  'a node that never ends': [
    () => '%y : [#users=1] = call_function[target=f](args = (\n'.repeat(DEEP),
    /line/,
  ],
  'statements on one endless line': [
    () => Buffer.from(`\xe9\n${code(`${'x += 1; _rf = x; _rf = x; '.repeat(DEEP)}z = f(w)`)}`, 'latin1'),
    /'w' is used before/,
  ],
  "Entangle's nodes on one endless line": [
    () => entangle('1').replace(/\n(Node.*)\n]/, (_, node) => `\n${node.repeat(DEEP / 2)}`),
    /ends in the middle/,
  ],
  'a docstring that never ends': [() => 'def forward(self, x):\n """\n'.repeat(DEEP) + '"""', /line/],
};

const ACCEPTED = {
  'brackets at the limit': () => code(`y = torch.f(${nested(390, '[', 'x', ']')})`),
  'a result that nests': () => code(`y = ${nested(390, '(', 'x', ',)')}`, 'x: "f32[2]"'),
  'pickled lists at the limit': () => pickle(moduleCalling([wrapped(390, 1, (inner) => list(inner))])),
  'metadata that doubles 80 times': () => pickle(moduleCalling([], { custom: doubling() })),
  'classes at the limit': () => nestedClasses(48),
  'a size at the limit': () =>
    code('y = torch.ops.aten.relu.default(x)', `x: "f32[s0${'//2'.repeat(990)}]"`).replace(
      'y =',
      'y: "f32[1]" =',
    ),
  'a size past the limit, which is kept as text': () => withSize(nested(DEEP, 'Max(1, ', 's0', ')')),
  'a size with a huge power': () => withSize('Pow(Integer(9), Pow(Integer(99999), Integer(99999)))'),
  'sizes whose product overflows': () =>
    programText(mlp).replaceAll(/"as_int": [48]\b/g, '"as_int": 9223372036854775807'),
  'a tensor of 128 symbolic sizes': () =>
    code('y: "f32[1]" = torch.ops.aten.sum.default(x)', `x: "f32[${'s0, '.repeat(127)}s1]"`),
  "nested metadata in Entangle's text": () =>
    entangle('1', `'nn_module_stack': ${nested(DEEP, '[', '', ']')}`),
  'modules that nest 20,000 deep': () =>
    entangle('1', `'nn_module_stack': [${Array.from({ length: 20000 }, (_, at) => `'m${at}'`)}]`),
};

function saved(t, make) {
  const path = join(scratchFolder(t), 'input');
  writeFileSync(path, make());
  return path;
}

/** The sanitizers need far more of both, so they run without the caps. */
function capped(path, seconds) {
  const caps = process.env.FXLENS_SANITIZE ? '' : `ulimit -t ${seconds}; ulimit -v 500000;`;
  const run = spawnSync('sh', ['-c', `${caps} exec "$0" "$1"`, nativeProgram('digest'), path], {
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  assert.equal(run.status, 0, `${run.signal} ${run.stderr}`);
  assert.doesNotMatch(run.stderr, /out of memory/);
  return run;
}

for (const [name, [make, message]] of Object.entries(REFUSED)) {
  test(`refused: ${name}`, async (t) => {
    const path = saved(t, make);
    assert.equal(capped(path, 1).stdout, '');
    await assert.rejects(
      withModel(path, () => {}),
      { name: 'FxlensError', message },
    );
  });
}

for (const [name, make] of Object.entries(ACCEPTED)) {
  test(`through every operation: ${name}`, async (t) => {
    const path = saved(t, make);
    const { stdout, stderr } = capped(path, 2);
    assert.notEqual(stdout, '', stderr);
    await compareBuilds([path]);
  });
}

test('a weight whose strides, offset or sizes point outside its storage is refused', async () => {
  const edits = [
    ['"strides": [{"as_int": 4}', '"strides": [{"as_int": 5}'],
    ['"strides": [{"as_int": 4}', '"strides": [{"as_int": -4}'],
    ['"strides": [{"as_int": 4}', '"strides": [{"as_int": 2635249153387078803}'],
    ['"storage_offset": {"as_int": 0}', '"storage_offset": {"as_int": 1}'],
    ['"storage_offset": {"as_int": 0}', '"storage_offset": {"as_int": -1}'],
    ['"sizes": [{"as_int": 8}', '"sizes": [{"as_int": 4611686018427387905}'],
  ];
  for (const [before, after] of edits) {
    const archive = withEntry(mlp, 'weights_config.json', (bytes) => String(bytes).replace(before, after));
    for (const format of ['safetensors', 'npz', 'pt2']) {
      await assert.rejects(
        withModel(archive, (model) => model.export(format)),
        { message: /net\.0\.weight/ },
        `${after} to ${format}`,
      );
    }
  }
});

test('names in an archive never decide where a file is written', (t) => {
  const folder = scratchFolder(t);
  const entries = [...unzip(mlp)].map(([name, bytes]) => [
    name,
    name.endsWith('.json') ? String(bytes).replaceAll('net.0.bias', '../../bias') : bytes,
  ]);
  writeFileSync(join(folder, 'in.pt2'), zip([...entries, ['mlp/extra/../../../escaped', 'x']]));
  const convert = (format) =>
    fxlens(['convert', 'in.pt2', '--out-dir', 'a/b/c', '--to', format], { cwd: folder });
  assert.equal(convert('safetensors').status, 0);
  assert.equal(convert('pt2').status, 0);
  assert.match(convert('npz').stderr, /no safe path/);
  const files = readdirSync(folder, { recursive: true }).sort();
  assert.deepEqual(files, ['a', 'a/b', 'a/b/c', 'a/b/c/in.pt2', 'a/b/c/in.safetensors', 'in.pt2']);
});

test('a search that would make a backtracking matcher hang ends', { timeout: 60000 }, () =>
  withModel(Buffer.from(code(`y = torch.f(x)\n    ${'a'.repeat(5000)}b = torch.f(x)`)), (model) => {
    const view = model.view();
    assert.equal(view.json('search', { query: '/^(a+)+$/' }).total, 0);
    assert.equal(view.json('search', { query: '/^(a|aa)*b$/' }).total, 1);
    view.dispose();
  }),
);
