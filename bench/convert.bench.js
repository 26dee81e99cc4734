// Every format beside JSON.stringify, a 5 GB archive beside dd, and batches beside one file at a time.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { peakMemory, writeLargeArchive } from '../tests/convert/large.js';
import { cliPath, corpus, exportText, hasCorpus, root, withModel } from '../tests/support.js';
import { formats } from '../wasm/index.js';
import { compare, median, processTime } from './support.js';

const example = join(root, 'examples/gpt.pt2');
const large = hasCorpus ? corpus('models/llama_126_core_aten.pt2') : example;
const command = (...args) => [process.execPath, [cliPath, 'convert', ...args]];

async function timeFormats(model) {
  const program = JSON.parse(await exportText(model, 'json'));
  const theirs = await median(() => JSON.stringify(program));
  const stripped = await model.export('pt2', { stripWeights: true });
  const weights = await model.export('safetensors');
  const time = async (label, action, target) =>
    compare(label, await median(action, 5), 'JSON.stringify', theirs, target);
  for (const { name, options } of await formats()) {
    const target = options.includes('direction') ? {} : { atMost: 1 };
    await time(name, () => model.exportTo(name, () => {}), target).catch((error) =>
      console.log(`${name}: ${error.message}`),
    );
  }
  for (const options of [
    { torch: '2.6' },
    { stripWeights: true },
    { device: 'cuda', dropMeta: 'stack_trace' },
  ]) {
    await time(
      `pt2 with ${Object.keys(options).join(', ')}`,
      () => model.exportTo('pt2', () => {}, options),
      { atMost: 1 },
    );
  }
  await withModel(stripped, (bare) =>
    time('pt2 with weights', () => bare.exportTo('pt2', () => {}, { weights }), { atMost: 1 }),
  );
}

/** In turns, since the page cache favours whoever comes later. */
async function timeCopies(folder) {
  const archive = await writeLargeArchive(folder);
  const output = join(folder, 'copy');
  const copiers = {
    dd: ['dd', [`if=${archive}`, `of=${output}`, 'bs=1M', 'status=none']],
    pt2: command(archive, output, '--to', 'pt2'),
    safetensors: command(archive, output, '--to', 'safetensors'),
  };
  const best = {};
  for (let turn = 0; turn < 3; turn++) {
    for (const [name, copier] of Object.entries(copiers)) {
      const start = performance.now();
      execFileSync(...copier);
      best[name] = Math.min(best[name] ?? Infinity, performance.now() - start);
      rmSync(output);
    }
  }
  for (const format of ['pt2', 'safetensors']) {
    compare(`5 GB to ${format}`, best[format], 'dd', best.dd, { atMost: 2 });
    const memory = peakMemory(['convert', archive, output, '--to', format]) / 1e6;
    compare(`5 GB to ${format}, process memory`, memory, 'the limit', 200, { atMost: 1, unit: 'MB' });
    rmSync(output);
  }
}

async function timeCommand(folder) {
  const idle = await processTime(process.execPath, ['-e', '0']);
  compare(
    'the command on a small file',
    await processTime(...command(example, join(folder, 'one.pt2'))),
    'node -e 0',
    idle,
  );
  const inputs = Array.from({ length: 8 }, (_, i) => join(folder, `${i}.pt2`));
  for (const input of inputs) copyFileSync(large, input);
  const one = await processTime(...command(large, join(folder, 'one.pt2')), 3);
  const batch = await processTime(...command(...inputs, '--out-dir', join(folder, 'batch')), 3);
  compare('8 large files in a batch', batch, 'one at a time', one * inputs.length);
}

const folder = mkdtempSync(join(tmpdir(), 'fxlens-'));
try {
  console.log(`Writing ${large.split('/').at(-1)}:`);
  await withModel(large, timeFormats);
  await timeCommand(folder);
  await timeCopies(folder);
} finally {
  rmSync(folder, { recursive: true });
}
