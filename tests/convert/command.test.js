import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  readFileSync,
  readdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { writeHugeArchive } from '../../bench/huge-archive.js';
import { cliPath, fixture, fxlens, scratchFolder, withModel } from '../support.js';
import { withEntry } from '../zip.js';

const mlp = fixture('export/2.14/mlp.pt2');
const exported = async (path, format, options) =>
  Buffer.from(await withModel(path, (model) => model.export(format, options)));

/** A folder in which `out.pt2` holds something worth keeping. */
function withOldOutput(t) {
  const folder = scratchFolder(t);
  const output = join(folder, 'out.pt2');
  writeFileSync(output, 'old');
  const assertUntouched = () => {
    assert.equal(readFileSync(output, 'utf8'), 'old');
    assert.deepEqual(readdirSync(folder), ['out.pt2']);
  };
  return { folder, output, assertUntouched };
}

function largeArchive(t) {
  const path = join(scratchFolder(t), 'large.pt2');
  writeHugeArchive(mlp, path, 6e8);
  return path;
}

test('the extension chooses the format, and flags become its options', async (t) => {
  const folder = scratchFolder(t);
  for (const [name, format, flags, options] of [
    ['a.pt2', 'pt2', ['--torch', '2.8', '--strip-weights'], { torch: '2.8', stripWeights: true }],
    ['a.JSON', 'json', ['--drop-meta', 'stack_trace'], { dropMeta: 'stack_trace' }],
    ['a.node-link.json', 'node-link', [], {}],
    ['a.bin', 'npz', ['--to', 'npz', '--tensor', '*.bias'], { tensor: '*.bias' }],
  ]) {
    const { status, stderr } = fxlens(['convert', mlp, join(folder, name), ...flags]);
    assert.deepEqual([status, stderr], [0, '']);
    assert.deepEqual(readFileSync(join(folder, name)), await exported(mlp, format, options), name);
  }
});

test('bad usage gets one message, and writes nothing', (t) => {
  const { output, folder, assertUntouched } = withOldOutput(t);
  for (const [args, message] of [
    [[mlp, output, output], /usage: fxlens convert/],
    [[mlp, output, '--tensor', 'x'], /--tensor is for safetensors, npz, not pt2/],
    [[mlp, output, '--torch', '2.5'], /releases are 2.6 to 2.14/],
    [[mlp, output, '--device', 'gpu'], /'gpu' is no device/],
    [[mlp, output, '--weights', 'absent.safetensors'], /^fxlens: absent.safetensors: no such file/],
    [[mlp, output, '--weights', mlp], /no safetensors file/],
    [[mlp, join(folder, 'no/folder.pt2')], /folder.pt2: no such file/],
    [[mlp, fixture('export/2.6/mlp.pt2'), '--out-dir', folder], /would both become/],
  ]) {
    const { status, stderr } = fxlens(['convert', ...args]);
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.equal(stderr.split('\n').length, 2);
  }
  assertUntouched();
});

test('a file is converted in place, through a link, and keeps its permissions', async (t) => {
  const folder = scratchFolder(t);
  const [path, link] = ['model.pt2', 'link.pt2'].map((name) => join(folder, name));
  copyFileSync(fixture('export/2.3/mlp.pt2'), path);
  chmodSync(path, 0o640);
  symlinkSync(path, link);
  assert.equal(fxlens(['convert', link, link]).status, 0);
  assert.deepEqual(readFileSync(path), await exported(fixture('export/2.3/mlp.pt2'), 'pt2'));
  assert.equal(statSync(path).mode & 0o777, 0o640);
  assert.ok(lstatSync(link).isSymbolicLink());
});

test('a batch goes on past a bad file, and its status says so', async (t) => {
  const folder = scratchFolder(t);
  const bad = join(scratchFolder(t), 'bad.pt2');
  writeFileSync(bad, readFileSync(mlp).subarray(0, 2000));
  const names = ['awkward_names', 'cond_nested', 'mlp'];
  const inputs = names.map((name) => fixture(`export/2.14/${name}.pt2`));
  const { status, stderr } = fxlens(['convert', bad, ...inputs, '--out-dir', join(folder, 'new')]);
  assert.equal(status, 2);
  assert.match(stderr, /bad.pt2: .*truncated/);
  assert.match(stderr, /awkward_names.pt2: PyTorch cannot parse the module path/);
  assert.match(stderr, /1 of 4 files were not converted\n$/);
  assert.deepEqual(
    readdirSync(join(folder, 'new')).sort(),
    names.map((name) => `${name}.pt2`),
  );
  for (const [i, name] of names.entries())
    assert.deepEqual(readFileSync(join(folder, `new/${name}.pt2`)), await exported(inputs[i], 'pt2'));
  assert.equal(fxlens(['convert', ...inputs, '--out-dir', folder, '--to', 'json']).status, 0);
});

test('a weight that turns out corrupt leaves the old output', (t) => {
  const { output, assertUntouched } = withOldOutput(t);
  const marker = Buffer.alloc(128, 7);
  const bytes = withEntry(mlp, 'weight_0', () => marker);
  bytes[bytes.indexOf(marker) + 5] ^= 1;
  const { status, stderr } = fxlens(['convert', '-', output], { input: bytes });
  assert.equal(status, 2);
  assert.match(stderr, /weight_0: corrupt/);
  assertUntouched();
});

test('so does a disk that fills up', (t) => {
  const { output, folder, assertUntouched } = withOldOutput(t);
  const input = join(scratchFolder(t), 'out.pt2');
  copyFileSync(mlp, input);
  for (const operands of [
    [input, output],
    [input, mlp, '--out-dir', folder],
  ]) {
    const limited = ['-c', 'ulimit -f 4; exec "$@"', 'sh', process.execPath, cliPath, 'convert', ...operands];
    const { status, stderr } = spawnSync('sh', limited, { encoding: 'utf8' });
    assert.equal(status, 2);
    assert.match(stderr, /^fxlens: [^:]*out.pt2: file too large$/m);
    assertUntouched();
  }
  if (existsSync('/dev/full'))
    assert.match(fxlens(['convert', mlp, '/dev/full', '--to', 'pt2']).stderr, /no space left/);
});

test('so does a signal in mid-write', async (t) => {
  const input = largeArchive(t);
  for (const [signal, isBatch] of [
    ['SIGINT', false],
    ['SIGTERM', true],
    ['SIGKILL', false],
  ]) {
    const { output, folder, assertUntouched } = withOldOutput(t);
    const renamed = join(scratchFolder(t), 'out.pt2');
    symlinkSync(input, renamed);
    const child = spawn(process.execPath, [
      cliPath,
      'convert',
      renamed,
      ...(isBatch ? [input, '--out-dir', folder] : [output]),
    ]);
    const exit = once(child, 'exit');
    const isWriting = () =>
      readdirSync(folder).some((name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size > 1e6);
    while (child.exitCode === null && !isWriting()) await setTimeout(2);
    child.kill(signal);
    assert.deepEqual(await exit, [null, signal]);
    if (signal === 'SIGKILL') assert.equal(readFileSync(output, 'utf8'), 'old');
    else assertUntouched();
  }
});

test('a pipe that is closed ends the command quietly', async (t) => {
  const child = spawn(process.execPath, [cliPath, 'convert', largeArchive(t), '-', '--to', 'pt2']);
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  child.stdout.once('data', () => child.stdout.destroy());
  assert.deepEqual([await once(child, 'close'), said], [[2, null], '']);
});
