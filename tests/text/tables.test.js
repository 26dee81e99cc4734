// The writers csv, md, node-link and py, and the report code, read back by parsers.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import MarkdownIt from 'markdown-it';
import { corpus, exportText, factsOf, filesIn, fixture, needsCorpus, withModel } from '../support.js';
import { columns, rowsOf, withText } from './support.js';

const TABLES = ['nodes', 'tensors', 'signature'];
const mlp = fixture('export/2.14/mlp.pt2');

/** The cells of a Markdown table, which must hold nothing but text and code. */
function markdownRows(markdown) {
  const rows = [];
  for (const token of new MarkdownIt({ html: true, linkify: true }).parse(markdown, {})) {
    if (token.type === 'tr_open') rows.push([]);
    if (token.type !== 'inline') continue;
    for (const { type } of token.children) assert.match(type, /^(text|code_inline)$/, token.content);
    rows.at(-1).push(token.children.map(({ content }) => content).join(''));
  }
  return rows;
}

async function assertTablesAgree(model) {
  for (const table of TABLES) {
    const rows = await rowsOf(model, { table });
    const cells = rows.map((row) => Object.values(row).map((cell) => cell.replace(/^'(?=\s*[=+@-])/, '')));
    assert.deepEqual(markdownRows(await exportText(model, 'md', { table })).slice(1), cells);
  }
}

async function assertCodeReadsBack(model) {
  const code = await exportText(model, 'py');
  const body = (text) => text.replace(/^ *# No stacktrace.*\n|^\n/gm, '');
  assert.equal(body(await withText(code, (again) => exportText(again, 'py'))), body(code));
}

async function checkArchives(paths) {
  for (const path of paths) {
    await withModel(path, async (model) => {
      const calls = (await rowsOf(model)).filter(({ op, subgraph }) => op === 'call_function' && !subgraph);
      const counts = {};
      for (const { target } of calls) counts[target] = (counts[target] ?? 0) + 1;
      assert.deepEqual(counts, factsOf(path).targets, path);
      await assertTablesAgree(model);
      await assertCodeReadsBack(model);
    });
  }
}

const withFacts = (folder) => filesIn(folder, '.pt2').filter((path) => factsOf(path)?.targets);

test('CSV has each call, Markdown has the same cells, and code reads back', () => {
  assert.ok(withFacts(fixture('export')).length > 30);
  return checkArchives(withFacts(fixture('export')));
});

test('the same holds for the corpus', needsCorpus, () => checkArchives(withFacts(corpus('export'))));

test('the tables of tensors and of the signature', () =>
  withModel(mlp, async (model) => {
    const [weight] = await rowsOf(model, { table: 'tensors' });
    const [rows, width] = JSON.parse(weight.shape);
    assert.deepEqual(columns([weight], 'kind', 'dtype', 'strides', 'device', 'bytes'), [
      ['parameter', 'float32', `[${width}, 1]`, 'cpu', String(4 * rows * width)],
    ]);
    assert.deepEqual(columns((await rowsOf(model, { table: 'signature' })).slice(-2), 'direction', 'kind'), [
      ['input', 'user_input'],
      ['output', 'user_output'],
    ]);
    await assert.rejects(model.export('csv', { table: 'edges' }), { message: /nodes, tensors or signature/ });
  }));

test('hostile names stay text', async () => {
  const names = [
    '=cmd|x',
    '@SUM(A1)',
    '-2+3',
    '<img src=x>',
    '`a`|b',
    '[a](http://b.example)',
    '**a**',
    '_a_',
    'a,"b"',
    'a\\',
    'www.a.example',
    '\x1b]0;a',
    '\u202ea',
  ];
  const literal = (name) => JSON.stringify(name);
  const lines = names.map(
    (name, index) => `    y${index} = globals()[${literal(name)}](x, ${literal(name)})`,
  );
  await withText(['def forward(self, x):', ...lines, '    return x'].join('\n'), async (model) => {
    const targets = (await rowsOf(model)).slice(1, -1).map(({ target }) => target);
    assert.deepEqual(targets, [
      "'=cmd|x",
      "'@SUM(A1)",
      "'-2+3",
      ...names.slice(3, -2),
      '\\x1b]0;a',
      '\\u202ea',
    ]);
    await assertTablesAgree(model);
    await assertCodeReadsBack(model);
    const { nodes } = JSON.parse(await exportText(model, 'node-link'));
    assert.deepEqual(
      nodes.slice(1, -1).map(({ target }) => target),
      names,
    );
    assert.doesNotMatch(await exportText(model, 'graphml'), /<img|\u202e/);
  });
});

test('the report code says which node each line shows', () =>
  withModel(fixture('export/2.14/cond_nested.pt2'), async (model) => {
    const { text, graphs, nodes } = await model.report('code');
    const lines = text.split('\n');
    assert.deepEqual([graphs.length, nodes.length], [lines.length, lines.length]);
    const roots = (await rowsOf(model)).filter(({ subgraph }) => !subgraph);
    const calls = lines.flatMap((line, at) => (graphs[at] === 0 && /= torch\.ops/.test(line) ? [at] : []));
    assert.ok(calls.length > 2 && Math.max(...graphs) > 1);
    for (const at of calls) assert.ok(lines[at].includes(`${roots[nodes[at]].target}(`), lines[at]);
  }));

test('a format that holds one program says which of several it wrote', () =>
  withText('def forward(self, x: "f32[2]"):\n    return x\n'.repeat(2), async (model) => {
    for (const format of ['json', 'py', 'csv', 'graphml', 'entangle-text', 'gpickle', 'svg']) {
      const notices = [];
      const onNotice = (notice) => /has 2 programs/.test(notice) && notices.push(notice);
      await model.export(format, { onNotice });
      await model.export(format, { onNotice, program: model.info().graphs[1].name });
      assert.equal(notices.length, 1, format);
    }
  }));
