// Reading FX text beside Python's ast.parse, and the text writers beside JSON.stringify.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { corpus, exportText, hasCorpus, root, withModel } from '../tests/support.js';
import { pythonWithTorch } from '../tools/torch.js';
import { compare, median } from './support.js';

const TIME_AST = `
import ast, statistics, sys, timeit
text = sys.stdin.read()
print(1000 * statistics.median(timeit.repeat(lambda: ast.parse(text), number=1, repeat=5)))`;

const loading = (bytes) => median(() => withModel(bytes, () => {}));
const megabytes = (text) => `${(text.length / 1e6).toFixed(1)} MB`;

async function timeReading(name, text) {
  const theirs = Number(execFileSync(pythonWithTorch(), ['-c', TIME_AST], { input: text }));
  compare(`read ${name} (${megabytes(text)})`, await loading(Buffer.from(text)), 'ast.parse', theirs, {
    timesFaster: 10,
  });
}

async function timeWriting(name, model) {
  const program = JSON.parse(await exportText(model, 'json'));
  const theirs = await median(() => JSON.stringify(program));
  for (const format of ['py', 'node-link', 'graphml', 'csv', 'md', 'entangle-text']) {
    const ours = await median(() => model.exportTo(format, () => {}));
    compare(`${name} to ${format}`, ours, 'JSON.stringify', theirs, { atMost: 1 });
  }
}

const small = await withModel(join(root, 'examples/gpt.pt2'), (model) => exportText(model, 'py'));
await timeReading('many small graphs', small.repeat(Math.ceil(2e6 / small.length)));

if (hasCorpus) {
  await withModel(corpus('models/llama_126_core_aten.pt2'), async (model) => {
    await timeReading('llama_126_core_aten as code', await exportText(model, 'py'));
    await timeWriting('llama_126_core_aten', model);
    const text = await exportText(model, 'entangle-text');
    const time = await loading(Buffer.from(text));
    console.log(`read llama_126_core_aten as Entangle text (${megabytes(text)}): ${time.toFixed(1)} ms`);
  });
}
