// Conversions of programs that each release saves for the occasion.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { fixture } from '../support.js';
import { programText } from '../zip.js';
import { CURRENT, OLDER, Referee } from './referee.js';

const [OLDEST, PICKLING] = OLDER;
const RELEASES = [...OLDER, CURRENT];

async function askAboutInputs(referee, saved) {
  const cases = [
    [
      OLDEST,
      saved[OLDEST].doubled_size,
      [
        [4, 2],
        [5, 2],
      ],
    ],
    [
      CURRENT,
      saved[CURRENT].doubled_size,
      [
        [4, 2],
        [5, 2],
      ],
    ],
    [
      CURRENT,
      fixture('export/2.14/dynamic_shapes.pt2'),
      [
        [5, 4],
        [6, 4],
      ],
    ],
    // The same program, as releases saved it that are not installed or that have no guards.
    [
      OLDEST,
      fixture('export/2.6/dynamic_shapes.pt2'),
      [
        [5, 4],
        [6, 4],
      ],
      fixture('export/2.3/dynamic_shapes.pt2'),
    ],
    [CURRENT, saved[CURRENT].even_size, [[4, 2]]],
  ];
  for (const [saver, path, shapes, ...alike] of cases) {
    const original = referee.learn(saver, ['accepted_shapes', path, shapes]);
    const needsGuards = path === saved[CURRENT].even_size;
    for (const source of [path, ...alike]) {
      for (const torch of RELEASES) {
        if (needsGuards && [OLDEST, PICKLING].includes(torch)) {
          await assert.rejects(referee.convert(source, { torch }), /has no guards.* % 2/);
          continue;
        }
        referee.ask(
          torch,
          source,
          ['accepted_shapes', await referee.convert(source, { torch }), shapes],
          (answer) => {
            assert.ok(Object.keys(answer).length > 2);
            // Up to 2.8, PyTorch also checked the ranks and derived sizes that a program's guards leave out.
            const isStricter = saver === CURRENT && [OLDEST, PICKLING].includes(torch);
            assert.deepEqual(isStricter ? { ...original.value, ...answer } : answer, original.value);
          },
        );
      }
    }
  }
}

async function askAboutViews(referee, saver, path) {
  const original = referee.learn(saver, ['layouts', path, 'views']);
  const weights = await referee.convert(path, {}, 'safetensors');
  referee.ask(saver, path, ['tensor_file', path, 'views', weights], (answer) =>
    assert.deepEqual(answer, { different: [], missing: [] }),
  );
  const stripped = await referee.convert(path, { stripWeights: true });
  for (const torch of RELEASES) {
    const restored = await referee.convert(stripped, { torch, weights });
    referee.expectOutputs(torch, 'restored', restored, path);
    referee.ask(torch, `${path}, restored`, ['layouts', restored, 'views'], (answer) =>
      assert.deepEqual(answer, original.value),
    );
    referee.ask(torch, `${path}, restored`, ['tensor_file', restored, 'views', weights], (answer) =>
      assert.deepEqual(answer.different, []),
    );
    referee.ask(torch, path, ['extra_files', restored], (answer) =>
      assert.deepEqual(answer, { 'notes/é.txt': 'kept' }),
    );
  }
}

async function askAboutSubclass(referee, path) {
  for (const options of [{}, { device: 'cpu' }])
    referee.expectOutputs(CURRENT, 'converted', await referee.convert(path, options), path);
  referee.expectOutputs(PICKLING, 'converted', await referee.convert(path, { torch: PICKLING }), path);
  await assert.rejects(referee.convert(path, { stripWeights: true }), /cannot strip.*'pair'/);
  await assert.rejects(referee.convert(path, {}, 'safetensors'), /'pair'.*no plain tensor/);
}

async function askAboutEdits(referee, path) {
  for (const torch of [PICKLING, CURRENT]) {
    const onGpu = await referee.convert(path, { device: 'cuda:1', torch });
    assert.doesNotMatch(programText(onGpu), /"cpu"/);
    referee.expectOutputs(torch, 'moved back', await referee.convert(onGpu, { device: 'cpu', torch }), path);
  }
  const dropMeta = 'stack_trace,nn_module_stack,source_fn_stack,torch_fn';
  referee.expectOutputs(CURRENT, 'without metadata', await referee.convert(path, { dropMeta }), path);
  for (const torch of RELEASES) {
    const stripped = await referee.convert(fixture('export/2.14/mlp.pt2'), { torch, stripWeights: true });
    referee.ask(torch, 'stripped', ['layouts', stripped, 'mlp'], (answer) =>
      assert.deepEqual(
        Object.values(answer).map(({ meta }) => meta),
        [true, true, true, true],
      ),
    );
  }
}

test('guards, views, subclasses, devices and extra files come through', async (t) => {
  const referee = new Referee(t);
  const saved = {
    [OLDEST]: referee.saveUnusual(OLDEST, ['doubled_size', 'views']),
    [PICKLING]: referee.saveUnusual(PICKLING, ['subclass']),
    [CURRENT]: referee.saveUnusual(CURRENT, ['doubled_size', 'even_size', 'subclass', 'autocast_on_devices']),
  };
  await referee.judge();
  await askAboutInputs(referee, saved);
  await askAboutViews(referee, OLDEST, saved[OLDEST].views);
  for (const saver of [PICKLING, CURRENT]) await askAboutSubclass(referee, saved[saver].subclass);
  await askAboutEdits(referee, saved[CURRENT].autocast_on_devices);
  await referee.judge();
});
