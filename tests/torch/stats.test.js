import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { pythonWithTorch } from '../../tools/torch.js';
import { corpus, filesIn, fixture, hasCorpus, root, withModel } from '../support.js';
import { CURRENT, Referee, nameOf } from './referee.js';

test("FLOPs and parameters equal PyTorch's", async (t) => {
  const referee = new Referee(t);
  execFileSync(pythonWithTorch(), [join(root, 'tests/torch/costly.py'), referee.folder]);
  const paths = [
    ...filesIn(referee.folder, '.pt2'),
    ...['mlp', 'conv_batchnorm', 'transformer_layer', 'training_graph', 'weight_layouts'].map((name) =>
      fixture(`export/2.14/${name}.pt2`),
    ),
    join(root, 'examples/gpt.pt2'),
    ...(hasCorpus ? filesIn(corpus('models'), '.pt2').filter((path) => !path.includes('126')) : []),
  ];
  for (const path of paths) {
    const { flops, parameters } = await withModel(path, (model) => model.stats());
    referee.ask(CURRENT, path, ['costs', path, nameOf(path)], (answer) =>
      assert.deepEqual({ flops, parameters }, answer),
    );
  }
  assert.equal(await referee.judge(), paths.length);
});
