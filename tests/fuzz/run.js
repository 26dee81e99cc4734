// npm run fuzz -- [--seconds N] [TARGET...]: runs libFuzzer on each target, seeded from the fixtures.
// Its corpus and its findings stay in build/fuzz-corpus; `build/fuzz/fuzz FILE` replays one.
import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { compile } from '../../tools/compile.js';
import { CLANG_VERSION, ToolError, installDebian, main, root, run } from '../../tools/system.js';
import { filesIn, fixture, withModel } from '../support.js';
import { programText } from '../zip.js';

const LARGEST_SEED = 32 << 10;
const WEIGHTED_MODEL = fixture('export/2.14/mlp.pt2');

const fixtures = (...endings) => endings.flatMap((ending) => filesIn(fixture(''), ending));
const read = (paths) =>
  paths.filter((path) => statSync(path).size <= LARGEST_SEED).map((path) => readFileSync(path));
const programs = () =>
  filesIn(fixture('export'), '.pt2')
    .filter((path) => /\/2\.\d+\//.test(path))
    .map(programText);
const expressions = () =>
  programs().flatMap((text) => [...text.matchAll(/"expr_str": "(.*?)"/g)].map((match) => match[1]));
const entanglePickle = () =>
  withModel(fixture('fx-text/entangle/today.log'), (model) => model.export('gpickle'));

const TARGETS = {
  zip: { use: 'load', seeds: () => read(fixtures('.pt2')) },
  schema: { use: 'load', seeds: programs },
  pickle: { use: 'load', seeds: async () => [...read(fixtures('.pkl', '.pt')), await entanglePickle()] },
  'fx-text': { use: 'load', seeds: () => read(fixtures('.txt')) },
  'entangle-text': { use: 'load', seeds: () => read(fixtures('.log')) },
  expression: { use: 'expression', seeds: () => [...new Set(expressions())] },
  safetensors: {
    use: 'weights',
    seeds: async () => [await withModel(WEIGHTED_MODEL, (model) => model.export('safetensors'))],
  },
  everything: {
    use: 'everything',
    seeds: async () => [
      ...programs(),
      ...read(fixtures('.pt2', '.pkl', '.pt', '.txt', '.log')),
      await entanglePickle(),
    ],
  },
};

await main(async () => {
  const { values, positionals } = parseArgs({
    options: { seconds: { type: 'string', default: '300' } },
    allowPositionals: true,
  });
  installDebian(`clang-${CLANG_VERSION}`, `libclang-rt-${CLANG_VERSION}-dev`);
  const fuzzer = join(compile('fuzz', ['fuzz']), 'fuzz');
  for (const name of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
    const target = TARGETS[name];
    if (!target) throw new ToolError(`The targets are ${Object.keys(TARGETS).join(', ')}.`);
    const corpus = join(root, 'build/fuzz-corpus', name);
    mkdirSync(corpus, { recursive: true });
    (await target.seeds()).forEach((seed, index) => writeFileSync(join(corpus, `seed-${index}`), seed));
    const limits = [
      `-max_total_time=${values.seconds}`,
      `-max_len=${LARGEST_SEED}`,
      '-timeout=20',
      '-malloc_limit_mb=512',
    ];
    const env = { ...process.env, FXLENS_FUZZ: target.use, FXLENS_FUZZ_MODEL: WEIGHTED_MODEL };
    run(fuzzer, [corpus, ...limits, `-artifact_prefix=${corpus}-`], { env });
  }
});
