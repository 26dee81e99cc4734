// Text as people save it, and text that is wrong.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { exportText, fixture, fxlens } from '../support.js';
import { columns, namesOf, rowsOf, withText } from './support.js';

const sample = (name) => readFileSync(fixture(`fx-text/${name}`), 'utf8');
const prefixed = (text, prefix) => text.replace(/^/gm, prefix);
const forward = (...lines) => ['def forward(self, x):', ...lines.map((line) => `    ${line}`)].join('\n');
const STAMP = 'V0102 16:37:28.952000 12203 torch/_dynamo/output_graph.py:2936] [0/0] [__graph_code] ';

const VARIANTS = {
  'a byte order mark': (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  'carriage returns alone': (text) => text.replaceAll('\n', '\r'),
  'trailing spaces': (text) => text.replace(/$/gm, ' \t'),
  'blank lines': (text) => `\n\n${text.replaceAll('\n', '\n\n')}\n\n`,
  'a title and a code fence': (text) => `Why is this slow?\n\n\`\`\`python\n${text}\n\`\`\`\nThanks`,
  'more indentation': (text) => prefixed(text, '    '),
  tabs: (text) => text.replace(/^( {4})+/gm, (indent) => '\t'.repeat(indent.length / 4)),
  'the spaces of a web page': (text) => text.replace(/^ +/gm, (indent) => '\u00a0'.repeat(indent.length)),
  "PowerShell's UTF-16": (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  'a Latin-1 title': (text) => Buffer.concat([Buffer.from('caf\xe9\n', 'latin1'), Buffer.from(text)]),
  "a logger's prefix": (text) => prefixed(text, STAMP),
  "a rank's prefix": (text) => prefixed(text, `[rank3]:${STAMP}`),
  "an older logger's prefix": (text) =>
    prefixed(text, '[2024-01-02 16:37:28,952] [0/0] torch._dynamo.output_graph: [DEBUG] '),
};

for (const [variant, change] of Object.entries(VARIANTS)) {
  test(`text with ${variant} gives the same graph`, async () => {
    for (const name of ['2.14/control.colored.txt', '2.14/attention.graph.txt', 'entangle/today.log']) {
      assert.deepEqual(
        await withText(change(sample(name)), rowsOf),
        await withText(sample(name), rowsOf),
        name,
      );
    }
  });
}

test('the lines of two ranks may be interleaved', async () => {
  const texts = ['attention', 'mutation'].map((name) => sample(`2.14/${name}.readable.txt`));
  const [first, second] = texts.map((text, rank) => prefixed(text, `[rank${rank}]:${STAMP}`).split('\n'));
  const lines = Array.from({ length: first.length + second.length }, (_, at) => [first[at], second[at]]);
  await withText(lines.flat().filter(Boolean).join('\n'), async (model) => {
    assert.deepEqual(namesOf(model), ['attention [rank0]', 'GraphModule [rank1]']);
    for (const [rank, program] of namesOf(model).entries()) {
      assert.deepEqual(await rowsOf(model, { program }), await withText(texts[rank], rowsOf));
    }
  });
});

test('a graph keeps its title when only the first line of a message has a prefix', async () => {
  const message = (title) =>
    `${STAMP}TRACED GRAPH\n ===== ${title} =====\n${sample('2.14/mutation.readable.txt')}\n`;
  assert.deepEqual(await withText(`${message('one')}${STAMP}noise\n${message('two')}`, namesOf), [
    'one',
    'two',
  ]);
});

test('nested classes are subgraphs, comments are source lines, and ranges are kept', () =>
  withText(sample('2.14/control.program.txt'), async (model) => {
    const rows = await rowsOf(model);
    assert.deepEqual(
      [...new Set(rows.map((row) => row.subgraph))],
      ['', 'true_graph_0', 'false_graph_0', 'submod_1'],
    );
    assert.match(rows.find((row) => row.name === 'sum_1').source, /^\/example\/generate\.py:\d+$/);
    assert.match(JSON.stringify(model.signature().ranges), /"min":6,"max":64/);
  }));

test('arguments keep their kinds', async () => {
  const args =
    "x, -0.0, 1e-07, 'a\\tb', (1,), {'k': [x]}, torch.bfloat16, device(type='cuda', index=1), flag=None";
  const [, call] = await withText(forward(`y = torch.f(${args})`, 'return y'), rowsOf);
  assert.equal(call.arguments, args);
});

test('other spellings of arguments read as FX holds them, and come back from our code', async () => {
  const spellings = {
    'x[1:, ::2, ...]': 'x, (slice(1, None, None), slice(None, None, 2), Ellipsis)',
    'torch.f(x, torch.Size([2, 3]))': 'x, (2, 3)',
    'torch.f(x, __main___Pair(first=x, second=1))': 'x, (x, 1)',
    "torch.f(x, **{'from': 0})": 'x, from=0',
    'torch.f(x, {1: 2}, Mode(3), enum.Kind.A, 1 if 2 else 3)':
      'x, {1: 2}, Mode(3), enum.Kind.A, 1 if 2 else 3',
    'len(x)': 'x',
    'getattr(x, "é 1")': "x, 'é 1'",
  };
  for (const [call, wanted] of Object.entries(spellings)) {
    await withText(forward(`y = ${call}`, 'return y'), async (model) => {
      assert.equal((await rowsOf(model))[1].arguments, wanted);
      assert.deepEqual(await withText(await model.export('py'), rowsOf), await rowsOf(model));
    });
  }
});

test("the classes above a repro's own are its subgraphs", async () => {
  const calls = async (model) => columns(await rowsOf(model), 'name', 'target', 'arguments', 'subgraph');
  assert.deepEqual(
    await withText(sample('2.14/control.repro.txt'), calls),
    await withText(sample('2.14/control.readable.txt'), calls),
  );
});

test('keywords are put in the order of the schema, and a list among the results is taken apart', async () => {
  const lines = [
    'a: "f32[2]" = torch.ops.aten.full_like.default(x, 1, pin_memory=False, dtype=torch.float32)',
    'b = torch.ops.aten._histogramdd_bin_edges.default(x, [])',
    'c: "f32[2]" = b[0]',
    'd = torch.ops.aten.histogramdd.default(x, [2])',
    'e = d[1]',
    'f: "f32[3]" = e[0]',
    'return (a, c, f)',
  ];
  const text = forward(...lines).replace('x)', 'x: "f32[2]")');
  const [full, , histogram] = JSON.parse(await withText(text, (model) => exportText(model, 'json')))
    .graph_module.graph.nodes;
  assert.deepEqual(
    full.inputs.map(({ name }) => name),
    ['self', 'fill_value', 'dtype', 'pin_memory'],
  );
  assert.deepEqual(histogram.outputs, [{ as_none: true }, { as_tensors: [{ name: 'f' }] }]);
});

test('the forms of gm.code around the graph are no nodes', async () => {
  const boxed = [
    'def forward(self, args_list):',
    '    args_iter = iter(args_list)',
    '    x = next(args_iter)',
    '    args_list.clear()',
    "    _rf = torch._C._profiler._RecordFunctionFast('## 0 ##'); _rf.__enter__()",
    '    y = -2 ** x;  x = None',
    '    _rf.__exit__(None, None, None)',
    '    return y',
  ];
  assert.deepEqual(columns(await withText(boxed.join('\n'), rowsOf), 'name', 'target', 'arguments'), [
    ['x', 'x', ''],
    ['y', 'operator.pow', "'-2, x"],
    ['output', 'output', 'y'],
  ]);
});

test('a function that someone wrote, quoted in a log, is no graph', async () => {
  const quoted = forward('if x.sum() > 0:', '    return self.a(x) + 1');
  assert.deepEqual(await withText(`${quoted}\n${sample('2.14/mutation.readable.txt')}`, namesOf), [
    'GraphModule',
  ]);
});

const NODE = "Node[rank=0](op=call_function, name=y, target='f'";
const FAULTS = [
  [forward('y = torch.relu(z)', 'return y'), /^line 2, column 20: 'z' is used before its definition/],
  [forward('y = torch.relu(x;  x = None', 'return y'), /^line 2, column 21: expected ',' or '\)'/],
  [forward('y = torch.relu(x + 1)', 'return y'), /^line 2, column 20: 'x \+ 1' is not an argument/],
  [forward('y = x.relu();  x = None', 'a warning', 'return y'), /^line 3, column 5: expected an assignment/],
  [forward('y = x.relu();  x = None'), /^line 2, .*ends in the middle of a graph/],
  [forward('y = 1', 'return y'), /^line 2, column 9: '1' is no operation/],
  ['Graph[rank=zero](fw, gid=0) [\n]', /^line 1, column 12: expected a number/],
  [forward('y = torch.f(a=1, x)', 'return y'), /^line 2, column 22: 'x' has no name/],
  [prefixed(forward('y = z.relu()', 'return y'), STAMP), RegExp(`^line 2, column ${STAMP.length + 9}: 'z'`)],
  [Buffer.from(forward("y = x.f('\xe9')", 'return y'), 'latin1'), /^line 2, column 14: .*not in UTF-8/],
  [
    'graph():\n    %y : [num_users=1] = call_method[target=f](args = (%x,), kwargs = {})\n',
    /^line 2, column 57: 'x'/,
  ],
  [
    'graph():\n    %y : [num_users=1] = call_method[target=f](args = (1,\n    return y',
    /^line 2, .*expected '}\)'/,
  ],
  [
    `Graph[rank=0](fw, gid=0) [\n${NODE}, args=('n__r0__x',), kwargs={})\n]`,
    /^line 2, column 58: 'x' is used before/,
  ],
  [
    `Graph[rank=0](fw, gid=0) [\n${NODE}, args=(), kwargs={}, other_meta={'a': [1)\n]`,
    /^line \d, column \d+: /,
  ],
  [`Graph[rank=0](fw, gid=0) [\n${NODE}, args=(), kwargs={})\n`, /ends in the middle of a graph/],
  ['Nothing to see here.\n', /no FX graph|text/],
];

test('text that cannot be parsed gives its line, its column and the cause', async () => {
  for (const [text, message] of FAULTS) await assert.rejects(withText(text, namesOf), { message });
});

test('a broken graph is not passed over for the good one after it', async () => {
  const good = sample('2.14/mutation.readable.txt');
  await assert.rejects(withText(`${good.replace('l_x_.clone()', 'l_x_.clone(')}\n${good}`, namesOf), {
    message: /^line \d+/,
  });
});

test('the command reads text from a pipe', () => {
  const { status, stdout } = fxlens(['info', '-', '--json'], {
    input: sample('2.14/attention.readable.txt'),
  });
  assert.equal(status, 0);
  assert.equal(JSON.parse(stdout).graphs[0].operators['torch.ops.aten.bmm.default'], 1);
});

test("Entangle's text is written as it was read", async () => {
  const text = sample('entangle/today.log');
  assert.equal(await withText(text, (model) => exportText(model, 'entangle-text')), text);
  assert.deepEqual(await withText(text.trim().repeat(2), namesOf), ['bw.g2.r1', 'bw.g2.r1 (2)']);
});

test("Entangle's older spelling gives strides, classes and quantization parameters", () =>
  withText(sample('entangle/self_meta.log'), async (model) => {
    const tensors = await rowsOf(model, { table: 'tensors' });
    assert.deepEqual(columns(tensors, 'dtype', 'strides'), [
      ['float32', '[1, 2]'],
      ['quint8', '[3, 1]'],
    ]);
    const written = await exportText(model, 'entangle-text');
    assert.match(
      written,
      /other_meta=.*qparams=\{'qscheme': torch.per_tensor_affine, 'scale': 0.5, 'zero_point': 3\}/,
    );
    assert.match(written, /nn_stack=\["L\['self'\].stub"\], fn_stack=\['stub'\]/);
    assert.equal(await withText(written, (again) => exportText(again, 'entangle-text')), written);
  }));

test("Entangle's text keeps the arguments of any FX graph, and refuses a subgraph", async () => {
  const calls = async (model) => columns(await rowsOf(model), 'name', 'op', 'arguments', 'type');
  for (const name of ['attention', 'mutation']) {
    await withText(sample(`2.14/${name}.readable.txt`), async (model) => {
      assert.deepEqual(await withText(await model.export('entangle-text'), calls), await calls(model));
    });
  }
  await withText(sample('2.14/control.readable.txt'), (model) =>
    assert.rejects(model.export('entangle-text'), {
      code: 'refused',
      message: /node true_graph_0 has a subgraph/,
    }),
  );
});

test('a graph that cannot be an archive is refused with the first node that prevents it', async () => {
  const causes = {
    '2.14/syntax.readable.txt': /node x .*does not give its dtype and shape/,
    '2.14/mutation.readable.txt': /node y \(clone\) .*calls a method/,
    '2.14/attention.readable.txt': /node _tensor_constant0 .*does not hold this attribute's data/,
    'entangle/today.log': /node auto_functionalized|node getitem_1 /,
  };
  for (const [name, message] of Object.entries(causes)) {
    await withText(sample(name), (model) =>
      assert.rejects(model.export('pt2'), { code: 'refused', message }),
    );
  }
});
