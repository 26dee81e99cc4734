// Reading and writing pickles beside GraphPickler and CPython's pickle. Arguments are more .gpickle files to time.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { corpus, hasCorpus, withModel } from '../tests/support.js';
import { run } from '../tools/system.js';
import { pythonWithTorch } from '../tools/torch.js';
import { compare, median } from './support.js';

const peers = (...args) =>
  JSON.parse(run(pythonWithTorch(), ['-B', 'bench/pickle_peers.py', ...args], { stdio: 'pipe' }));

// Back to back, as Python's timeit runs the peers: a collection would empty the processor's caches.
const repeated = (action) => median(action, 101, false);

async function time({ path, read, write }, format, [reader, writer], timesFaster) {
  const bytes = readFileSync(path);
  const name = `${basename(path)} (${(bytes.length / 1e6).toFixed(1)} MB)`;
  compare(`read ${name}`, await repeated(() => withModel(bytes, () => {})), reader, read, { timesFaster });
  const writing = await withModel(bytes, (model) => repeated(() => model.exportTo(format, () => {})));
  compare(`write ${name}`, writing, writer, write, { timesFaster: 1 });
}

const folder = mkdtempSync(join(tmpdir(), 'fxlens-'));
try {
  const dumps = peers('make', folder);
  for (const dump of dumps)
    await time(dump, 'graph-pickle', ['GraphPickler.loads', 'GraphPickler.dumps'], 20);

  // Small objects: a large graph with little metadata. Long strings: real graphs, with their stack traces.
  const converted = join(folder, 'converted.gpickle');
  const source = hasCorpus ? corpus('models/llama_126_core_aten.pt2') : dumps[0].path;
  writeFileSync(converted, await withModel(source, (model) => model.export('gpickle')));
  const real = [
    ...(hasCorpus ? [corpus('entangle/bug_missing_layernorm_allreduce/tp1/both.g0.r0.gpickle')] : []),
    ...process.argv.slice(2),
  ];
  for (const graph of [...peers('again', converted), ...peers('load', ...real)])
    await time(graph, 'gpickle', ['pickle.load', 'pickle.dump'], 2);
} finally {
  rmSync(folder, { recursive: true });
}
