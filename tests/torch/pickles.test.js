import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { run } from '../../tools/system.js';
import { pythonWithTorch } from '../../tools/torch.js';
import { corpus, factsOf, filesIn, fixture, hasCorpus, scratchFolder, withModel } from '../support.js';

/** PyTorch cannot load these by itself, or needs more than their sample inputs to run their graphs. */
const UNUSABLE = /awkward_names|custom_operator|effect_token|namedtuple_io/;
const ATEN_GRAPHS = /(aot|attributes|cond|constants|symbolic|unbacked)\.pkl$/;

const exported = (format, options) => (model) => model.export(format, options);
const canonical = (format) => (model) => {
  const copy = model.canonicalize();
  return copy.export(format).finally(() => copy.dispose());
};
const throughText = async (model) => withModel(await model.export('py'), exported('graph-pickle'));

test('PyTorch 2.14 loads and runs what is written from pickles, archives and text', async (t) => {
  const folder = scratchFolder(t);
  const jobs = [];
  async function add(title, source, write, job = {}, check = () => {}) {
    const path = join(folder, `${jobs.length}.${job.isArchive ? 'pt2' : 'pkl'}`);
    writeFileSync(path, await withModel(source, write));
    jobs.push({ ...job, path, title: `${title}: ${source.split('/').slice(-2).join('/')}`, check });
  }
  const sameNodes = (source) => (result) =>
    factsOf(source) && assert.deepEqual(result.nodes, factsOf(source));

  for (const release of ['2.14.1', '2.9.1']) {
    const made = join(folder, release);
    run(pythonWithTorch(release), ['-B', fixture('fx-pickle/generate.py'), made], { stdio: 'pipe' });
    const dumps = filesIn(made, '.pkl');
    assert.ok(dumps.length >= 10, `${release} wrote only ${dumps}`);
    for (const source of [...dumps, ...filesIn(made, '.pt')]) {
      const io = source.replace(/\.\w+$/, '.io');
      const job = existsSync(io) ? { io } : {};
      await add(
        'again',
        source,
        exported('graph-pickle'),
        job,
        source.endsWith('.pkl') ? sameNodes(source) : undefined,
      );
      if (release !== '2.14.1' || !job.io) continue;
      await add('canonical', source, canonical('graph-pickle'), job);
      await add(
        'private',
        source,
        exported('graph-pickle', { dropMeta: 'stack_trace', device: 'cpu' }),
        job,
        (result) => assert.ok(!result.meta.includes('stack_trace')),
      );
      if (!ATEN_GRAPHS.test(source)) continue;
      await add('as an archive', source, exported('pt2'), { ...job, isArchive: true });
      await add('as a canonical archive', source, canonical('pt2'), { ...job, isArchive: true });
      if (!/attributes|constants/.test(source)) await add('through text', source, throughText, job);
    }
  }
  const older = [
    ...filesIn(fixture('fx-pickle'), '.pkl'),
    ...(hasCorpus ? filesIn(corpus('fx'), '.pkl') : []),
  ];
  for (const source of older) await add('stored', source, exported('graph-pickle'), {}, sameNodes(source));

  for (const pt2 of filesIn(fixture('export/2.14'), '.pt2').filter((path) => !UNUSABLE.test(path)))
    await add('from an archive', pt2, exported('graph-pickle'), { pt2 });
  await add('ranges', fixture('export/2.6/dynamic_shapes.pt2'), exported('graph-pickle'), {}, (result) => {
    assert.deepEqual(result.symbols, { s0: ['VR[3, 64]', 5] });
    assert.ok(result.meta.includes('nn_module_stack'));
  });

  writeFileSync(join(folder, 'jobs.json'), JSON.stringify(jobs));
  const output = run(pythonWithTorch(), ['-B', 'tests/torch/load_dumps.py', join(folder, 'jobs.json')], {
    stdio: 'pipe',
  });
  const results = JSON.parse(output.trim().split('\n').at(-1));
  for (const [index, { title, check, io, pt2 }] of jobs.entries()) {
    await t.test(title, () => {
      assert.equal(results[index].error, undefined);
      assert.equal(results[index].ran, Boolean(io ?? pt2));
      check(results[index]);
    });
  }
});
