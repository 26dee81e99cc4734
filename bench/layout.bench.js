// Layout beside Graphviz, and the drawings beside JSON.stringify.
import { readFileSync } from 'node:fs';
import { corpus, hasCorpus, withModel } from '../tests/support.js';
import { countCrossings, dotSource, routesOf, routesOfDot, runDot } from '../tests/view/crossings.js';
import { readScene } from '../tests/view/scene.js';
import { programText } from '../tests/zip.js';
import { compare, median } from './support.js';

function firstScene(model, options) {
  const view = model.view(options);
  const scene = view.call('scene');
  view.dispose();
  return scene;
}

async function besideGraphviz(name, model) {
  const options = { flat: true, depth: 'all' };
  const scene = readScene(firstScene(model, options));
  const source = dotSource(scene, true);
  const [ours, theirs] = [routesOf(scene), routesOfDot(source)].map(countCrossings);
  const unstubbed = countCrossings(routesOfDot(dotSource(scene, false)));
  const verdict = ours <= Math.min(theirs, unstubbed) ? 'met' : 'MISSED';
  console.log(
    `${name}, flat: ${ours} crossings; dot: ${unstubbed}, and ${theirs} given our stubs (no more: ${verdict})`,
  );
  const labelled = await model.export('dot', options);
  const dotTime = await median(() => runDot(labelled));
  const startUp = await median(() => runDot('digraph { a }'));
  const time = await median(() => firstScene(model, options), 21);
  compare(`${name}, flat layout`, time, `dot, of which ${startUp.toFixed(0)} ms is start-up`, dotTime, {
    timesFaster: 10,
  });
}

async function drawings(path, model) {
  const json = JSON.parse(programText(readFileSync(path)));
  const stringify = await median(() => JSON.stringify(json));
  compare(
    'llama_126_core_aten to png, first view',
    await median(() => model.export('png')),
    'JSON.stringify',
    stringify,
  );
  for (const format of ['dot', 'mermaid', 'svg']) {
    const time = await median(() => model.export(format, { depth: 'all' }));
    compare(
      `llama_126_core_aten to ${format}`,
      time,
      'JSON.stringify',
      stringify,
      format === 'svg' ? {} : { atMost: 1 },
    );
  }
}

if (hasCorpus) {
  for (const name of ['bert_12', 'llama_2', 'shufflenet'])
    await withModel(corpus(`models/${name}.pt2`), (model) => besideGraphviz(name, model));
  const path = corpus('models/llama_126_core_aten.pt2');
  await withModel(path, (model) => drawings(path, model));
}
