// What the benchmarks of scale run on. An input is two files as bytes, the second with a few changes: live objects
// would slow the garbage collector.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { edited } from '../tests/analysis/edits.js';
import { withWeights } from '../tests/convert/weights.js';
import { call, program, programOf } from '../tests/programs.js';
import { filesIn, fixture, root, seededRandom } from '../tests/support.js';
import { shapes } from '../tests/view/graphs.js';
import { programEntry, unzip, zip } from '../tests/zip.js';
import { pythonWithTorch } from '../tools/torch.js';

const tiny = fixture('export/2.14/mlp.pt2');
const bytesOf = (json) => Buffer.from(JSON.stringify(json));

function withChanges(json) {
  const [bytes, { nodes }] = [bytesOf(json), json.graph_module.graph];
  for (let at = 1; at < 10; at++) {
    const node = nodes[Math.floor((at * nodes.length) / 10)];
    node.target = `torch.ops.aten.${node.inputs.length > 1 ? 'sub.Tensor' : 'cos.default'}`;
  }
  return [bytes, bytesOf(json)];
}

/** Archives in which half of the nodes are buffers, each in an entry of its own and read by one operator. */
function manyWeights(count, random) {
  const names = Array.from({ length: count / 2 }, (_, i) => `w${i}`);
  const nodes = names.map((other, i) =>
    call(random.pick(['add.Tensor', 'mul.Tensor']), { self: i ? `v${i - 1}` : 'x', other }, `v${i}`),
  );
  const json = program([...names, 'x'], nodes, [nodes.at(-1).name]);
  names.forEach((name, i) => {
    json.graph_module.signature.input_specs[i] = {
      buffer: { arg: { name }, buffer_name: name, persistent: true },
    };
  });
  const views = names.map((name, i) => ({ name, payload: `weight_${i}`, sizes: [2], strides: [1] }));
  const payloads = views.map(({ payload }, i) => [payload, Buffer.from(Float32Array.of(i, -i).buffer)]);
  const entries = unzip(tiny);
  for (const name of entries.keys()) {
    if (/weight_\d/.test(name)) entries.delete(name);
    if (/sample_inputs/.test(name)) entries.set(name, '');
  }
  return withChanges(json).map((bytes) =>
    withWeights(zip(entries.set(programEntry(entries), bytes)), views, payloads, { zip64: true }),
  );
}

/** Each makes an input of so many nodes. */
export const generators = {
  ...Object.fromEntries(
    Object.entries(shapes).map(([name, shape]) => [
      name,
      (count) => withChanges(shape(count, seededRandom(1))),
    ]),
  ),
  weights: (count) => manyWeights(count, seededRandom(1)),
};

/** A tiny file, and architectures that nothing was tuned for. */
export function exportedInputs() {
  const folder = join(root, 'build/architectures');
  if (mkdirSync(folder, { recursive: true }))
    execFileSync(pythonWithTorch(), [join(root, 'bench/architectures.py'), folder]);
  return Object.fromEntries(
    [tiny, ...filesIn(folder, '.pt2')].map((path) => [
      basename(path, '.pt2'),
      [readFileSync(path), bytesOf(edited(programOf(path), 3, seededRandom(1)).program)],
    ]),
  );
}
