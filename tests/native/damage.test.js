// Whatever the bytes, and whichever call fails, the result is a sound model or a clear error. By default this tries a
// seeded share of the places in each file; FXLENS_DAMAGE=all tries every one.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, relative } from 'node:path';
import { test } from 'node:test';
import { gzipSync } from 'node:zlib';
import { nativeProgram } from '../../tools/native.js';
import { FxlensError } from '../../wasm/index.js';
import { exportText, filesIn, fixture, scratchFolder, seededRandom, withModel } from '../support.js';
import { programText } from '../zip.js';

const EVERY_PLACE = process.env.FXLENS_DAMAGE === 'all';
const PLACES_PER_FILE = 25;
// Only the sanitizer build takes each object from malloc.
const ALLOCATION_STEP = process.env.FXLENS_SANITIZE ? 150 : 1;

const SAMPLES = [
  'export/2.14/mlp.pt2',
  'export/2.14/while_loop.pt2',
  'export/2.8/optional_tensors.pt2',
  'export/2.3/dynamic_shapes.pt2',
  'export/reported/rezipped.pt2',
  'fx-pickle/2.14/cond.pkl',
  'fx-pickle/2.14/saved.pt',
  'fx-pickle/2.14-dill/shape_prop.pkl',
  'fx-text/2.14/control.program.txt',
  'fx-text/2.14/attention.colored.txt',
  'fx-text/2.14/syntax.graph.txt',
  'fx-text/entangle/today.log',
  'fx-text/entangle/self_meta.log',
].map(fixture);

function damage(path, kind, step) {
  const args = [kind, EVERY_PLACE ? 1 : Math.ceil(step), 1, path].map(String);
  const { status, stdout, stderr } = spawnSync(nativeProgram('damage'), args, { encoding: 'utf8' });
  assert.equal(status, 0, `damage ${args.join(' ')}\n${stderr}`);
  return JSON.parse(stdout);
}

function assertSurvives(path) {
  const step = statSync(path).size / PLACES_PER_FILE;
  assert.ok(damage(path, 'cut', step).errors > 0);
  assert.ok(damage(path, 'alter', step).attempts > 0);
  assert.ok(damage(path, 'swap', step / 4).attempts > 0);
  assert.ok(damage(path, 'allocation', ALLOCATION_STEP).errors > 0);
  for (const kind of ['read', 'write']) assert.ok(damage(path, kind, 1).errors > 0);
  const waits = damage(path, 'wait', 1);
  assert.ok(waits.attempts > 0 && waits.errors === 0);
}

for (const path of SAMPLES) test(`${relative(fixture(''), path)} under damage`, () => assertSurvives(path));

test('a program as JSON, plain and gzipped, and an Entangle pickle under damage', async (t) => {
  const text = programText(fixture('export/2.14/unbacked_size.pt2'));
  const pickle = await withModel(fixture('fx-text/entangle/today.log'), (model) => model.export('gpickle'));
  for (const [name, bytes] of Object.entries({
    'a.json': text,
    'a.json.gz': gzipSync(text),
    'a.gpickle': pickle,
  })) {
    const path = join(scratchFolder(t), name);
    writeFileSync(path, bytes);
    assertSurvives(path);
  }
});

test('after any damaged file, the same WASM instance reads a good one as before', async () => {
  const random = seededRandom(8);
  const draw = (input) => withModel(input, (model) => exportText(model, 'svg'));
  const small = filesIn(fixture(''), '').filter(
    (path) => /\.(pt2|pt|pkl|gpickle|txt|log)$/.test(path) && statSync(path).size < 20000,
  );
  const good = await draw(SAMPLES[0]);
  for (const path of small) {
    for (let round = 0; round < 4; round++) {
      const bytes = readFileSync(path);
      const place = random.below(bytes.length);
      bytes[place] ^= 1 << random.below(8);
      await draw(round ? bytes : bytes.subarray(0, place)).catch((error) => {
        assert.ok(
          error instanceof FxlensError && error.message,
          `${basename(path)} at ${place}: ${error.stack}`,
        );
      });
    }
    assert.equal(await draw(SAMPLES[0]), good);
  }
});
