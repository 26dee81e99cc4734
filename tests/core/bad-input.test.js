import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { programOf } from '../programs.js';
import { fixture, fxlens, scratchFolder } from '../support.js';
import { programText, withEntry, zip } from '../zip.js';

const mlp = fixture('export/2.14/mlp.pt2');
const bytes = readFileSync(mlp);

function changed(edit) {
  const json = programOf(mlp);
  edit(json.graph_module.graph, json);
  return JSON.stringify(json);
}

const CASES = [
  ['an empty file', '', /is empty/],
  ['a cut archive', bytes.subarray(0, bytes.length / 2), /truncated|cut/],
  ['cut JSON', programText(mlp).slice(0, 3000), /graph_module\.graph/],
  [
    'a wrong checksum',
    Buffer.from(bytes.toString('latin1').replace('aten.relu', 'aten.silu'), 'latin1'),
    /model\.json.*(CRC|checksum)/,
  ],
  ['ONNX', Buffer.from('\x08\x08\x12\x07pytorch\x1a\x052.1.0', 'latin1'), /ONNX/],
  [
    'TorchScript',
    zip([
      ['m/data.pkl', '\x80\x02}.'],
      ['m/constants.pkl', '\x80\x02).'],
    ]),
    /TorchScript/,
  ],
  [
    'a checkpoint',
    zip([
      ['m/data.pkl', Buffer.from('\x80\x02}.', 'latin1')],
      ['m/version', '3\n'],
    ]),
    /checkpoint/,
  ],
  ['a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n', /Git LFS/],
  ['other JSON', '{"a": 1}', /not an exported program/],
  [
    'an archive without its program',
    withEntry(mlp, 'models/model.json', () => null),
    /no (exported )?program/,
  ],
  [
    'a dangling name',
    changed((graph) => (graph.nodes[1].inputs[0].arg.as_tensor.name = 'lost')),
    /node 'relu'.*dangling.*'lost'/,
  ],
  [
    'a cycle',
    changed((graph) => (graph.nodes[0].inputs[0].arg.as_tensor.name = 'relu')),
    /node 'linear'.*cycle/,
  ],
  ['a wrong type', changed((graph) => (graph.nodes[2].target = 7)), /nodes\[2\]\.target.*string/],
  ['a future schema', changed((_, json) => (json.schema_version.major = 9)), /schema 9/],
];

for (const [what, contents, expected] of CASES) {
  test(`${what} gets one message and no output`, (t) => {
    const folder = scratchFolder(t);
    const [input, output] = [join(folder, 'model.pt2'), join(folder, 'out.json')];
    writeFileSync(input, contents);
    const { status, stdout, stderr } = fxlens(['canonicalize', input, output]);
    assert.deepEqual(
      [status, stdout, stderr.split('\n').length, existsSync(output)],
      [2, '', 2, false],
      stderr,
    );
    assert.ok(stderr.startsWith(`fxlens: ${input}: `));
    assert.match(stderr, expected);
  });
}

test('bad usage is one message too', () => {
  for (const args of [
    [],
    ['dance'],
    ['info'],
    ['info', mlp, '--loud'],
    ['info', 'absent.pt2'],
    ['info', '.'],
    ['convert', mlp, 'out.xyz'],
  ]) {
    const { status, stderr } = fxlens(args);
    assert.deepEqual([status, stderr.split('\n').length], [2, 2], stderr);
    assert.doesNotMatch(stderr, /internal error/);
  }
});

test('escape sequences in a file do not reach the terminal', () => {
  const input = changed((graph) => (graph.nodes[1].target = 'torch.ops.\x1b[2J.x'));
  for (const args of [['info'], ['info', '--json'], ['stats'], ['check'], ['diff', mlp]]) {
    const { stdout } = fxlens([...args, '-'], { input });
    assert.ok(stdout.includes('\\u001b[2J') && !stdout.includes('\x1b'), args[0]);
  }
});
