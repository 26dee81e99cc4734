// Loading, canonicalizing and analysing the corpus's models, beside JSON.parse and PyTorch.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { edited } from '../tests/analysis/edits.js';
import { programOf } from '../tests/programs.js';
import { cliPath, corpus, fixture, hasCorpus, root, seededRandom } from '../tests/support.js';
import { programText } from '../tests/zip.js';
import { pythonWithTorch } from '../tools/torch.js';
import { sharedCore } from '../wasm/core.js';
import { diff, load } from '../wasm/index.js';
import { compare, median, processTime } from './support.js';

const small = fixture('export/2.14/mlp.pt2');
const others = hasCorpus ? ['bert_12', 'llama_32_dynamic'].map((name) => corpus(`models/${name}.pt2`)) : [];
const large = hasCorpus ? corpus('models/llama_126_core_aten.pt2') : join(root, 'examples/gpt.pt2');
const nameOf = (path) => path.replace(/.*\/|\.pt2$/g, '');

const loadOnly = async (path) => (await load(path)).dispose();

async function canonicalize(path, options) {
  const model = await load(path);
  const canonical = model.canonicalize(options);
  await canonical.export('json');
  canonical.dispose();
  model.dispose();
}

// First, since WebAssembly memory never shrinks.
await canonicalize(large);
const text = programText(large);
const memory = (await sharedCore()).exports.memory.buffer.byteLength;
compare('peak memory of load, canonicalize, export', memory / 1e6, 'the JSON', text.length / 1e6, {
  atMost: 4,
  unit: 'MB',
});

const loading = await median(() => loadOnly(large), 11);
const parsing = await median(() => JSON.parse(text), 11);
compare(`load ${nameOf(large)}`, loading, 'JSON.parse', parsing, { atMost: 1 });
const json = Buffer.from(text);
compare('load its JSON from memory', await median(() => loadOnly(json), 11), 'JSON.parse', parsing);

const model = await load(large);
const other = await load(Buffer.from(JSON.stringify(edited(programOf(large), 10, seededRandom(1)).program)));
compare('diff with ten edits', await median(() => diff(model, other)), 'load', loading, { atMost: 4 });
for (const analysis of ['hash', 'check', 'stats']) {
  compare(analysis, await median(() => model[analysis]()), 'load', loading, { atMost: 2 });
}

const node = await processTime(process.execPath, ['-e', '0'], 41);
compare(
  'fxlens info mlp',
  await processTime(process.execPath, [cliPath, 'info', small], 41),
  'node -e 0',
  node,
  { atMost: 1.6 },
);

const paths = [small, ...others, large];
const peers = JSON.parse(execFileSync(pythonWithTorch(), [join(root, 'bench/torch_peer.py'), ...paths]));
for (const [index, path] of paths.entries()) {
  const [name, theirs, timesFaster] = [nameOf(path), peers[index], path.includes('llama') ? 100 : 2];
  compare(`load ${name}`, await median(() => loadOnly(path)), 'torch.export.load', theirs.load, {
    timesFaster,
  });
  for (const matchTorch of [false, true]) {
    const ours = await median(() => canonicalize(path, { matchTorch }));
    compare(
      `load, canonicalize${matchTorch ? ' as PyTorch' : ''}, export ${name}`,
      ours,
      'PyTorch',
      theirs.canonicalize,
      { timesFaster },
    );
  }
}
