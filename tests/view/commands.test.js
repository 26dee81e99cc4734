import assert from 'node:assert/strict';
import { test } from 'node:test';
import { program } from '../programs.js';
import { fixture, seededRandom, withModel } from '../support.js';
import { add, inModule, unary } from './graphs.js';
import { assertSound, openView, readColumns, titles } from './scene.js';

const mlp = fixture('export/2.14/mlp.pt2');

const fork = program(
  ['x'],
  [
    unary('x', 'left1', inModule('left', 'Gate')),
    unary('left1', 'left2', inModule('left', 'Gate'), 'sigmoid.default'),
    unary('x', 'right', {}, 'neg.default'),
    add('left2', 'right', 'sum'),
  ],
  ['sum'],
);
fork.graph_module.graph.tensor_values.right.sizes = [16, 160].map((size) => ({ as_int: size }));
fork.graph_module.graph.tensor_values.right.strides.push({ as_int: 1 });
fork.graph_module.graph.tensor_values.sum.dtype = 13;

const flagged = (scene, flag) => scene.boxes.filter((box) => box[flag]).map(({ title }) => title);

test('search finds names, operators, modules, dtypes, shapes and expressions', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model);
    const expected = {
      LEFT2: 'left2',
      'op:neg': 'right',
      'torch.ops.aten.neg.default': 'right',
      'module:gate': 'left left1 left2',
      'gate relu': 'left1',
      'name:relu': '',
      'dtype:bf16': 'sum',
      'dtype:float16': '',
      'shape:16x160': 'right',
      'f32[16, 160]': 'right',
      'shape:160': 'right',
      'shape:60': '',
      '/^(right|sum)$/': 'right sum',
      'op:/^sig': 'left2',
      ' ': '',
    };
    for (const [query, keys] of Object.entries(expected))
      assert.equal(
        view
          .ask('search', { query })
          .hits.map(({ key }) => key)
          .join(' '),
        keys,
        query,
      );
    const { total, hits } = view.ask('search', { query: 'left', limit: 1 });
    assert.deepEqual([total, hits.length], [3, 1]);
    for (const query of ['/(a/', '/[a/', '/*/', '/a{999}{999}/', '/(a)\\1/', `/${'('.repeat(1e5)}/`])
      assert.throws(() => view.ask('search', { query }), { code: 'bad-request' }, query.slice(0, 20));
  }));

test("expressions match as JavaScript's do, and cannot be made to backtrack", async (t) => {
  const random = seededRandom(3);
  const word = () => Array.from({ length: 1 + random.below(6) }, () => random.pick([...'abB1_é'])).join('');
  const names = [...new Set(Array.from({ length: 80 }, word)), 'a'.repeat(5000)];
  const atom = (depth) =>
    depth > 0 && random() < 0.3
      ? `(${choice(depth - 1)})`
      : random.pick(['a', 'b', '1', 'é', '.', '[a-b]', '[^a]', '\\d', '\\D', '[\\d_]']);
  const piece = (depth) =>
    atom(depth) + random.pick(['', '', '', '*', '+', '?', '{2}', '{0,2}', '{1,}', '+?']);
  const branch = (depth) =>
    random.pick(['', '^']) +
    Array.from({ length: random.below(4) }, () => piece(depth)).join('') +
    random.pick(['', '$']);
  const choice = (depth) => branch(depth) + (random() < 0.3 ? `|${choice(depth)}` : '');
  await withModel(program(names, [], []), (model) => {
    const view = openView(t, model);
    const found = (source) => view.ask('search', { query: `name:/${source}/` }).hits.map(({ key }) => key);
    const short = (name) => name.length < 100 && name !== 'output';
    for (let trial = 0; trial < 400; trial++) {
      const source = choice(1) || 'a';
      const expected = names.filter((name) => short(name) && new RegExp(source, 'i').test(name));
      assert.deepEqual(found(source).filter(short), expected, source);
    }
    assert.deepEqual(found('^(a*)*(a|aa)+c'), []);
  });
});

test('so do boundaries, and expressions that pass through more sets of states than are remembered', (t) => {
  const random = seededRandom(4);
  const names = Array.from({ length: 90 }, () =>
    Array.from({ length: 30 }, () => random.pick([...'aaabbb-'])).join(''),
  );
  return withModel(program(names, [], []), (model) => {
    const view = openView(t, model);
    for (const source of ['a.{9}b$', '^b.*a.{8}-a', '\\bab\\b', 'a\\b.{7}-', '^\\b.*b\\b$']) {
      const found = view.ask('search', { query: `name:/${source}/` }).hits.map(({ key }) => key);
      assert.deepEqual(
        found,
        names.filter((name) => new RegExp(source).test(name)),
        source,
      );
      assert.ok(found.length > 0 && found.length < names.length, source);
    }
  });
});

test('a hit marks the closed group that holds it, until it is revealed', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model, { depth: 0 });
    assert.deepEqual(flagged(view.run('highlight', { query: 'sigmoid' }), 'matched'), ['Gate']);
    assert.deepEqual(flagged(view.run('reveal', { item: view.item('left2') }), 'matched'), ['sigmoid']);
    assert.deepEqual(flagged(view.run('highlight', { query: '' }), 'matched'), []);
  }));

test('a trace dims what is neither upstream nor downstream', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model);
    const dimmed = (toward) => flagged(view.run('trace', { item: view.item('left2'), toward }), 'dimmed');
    assert.deepEqual(dimmed('upstream'), ['neg', 'add', 'output']);
    assert.deepEqual(dimmed('downstream'), ['x', 'relu', 'neg']);
    assert.deepEqual(dimmed('both'), ['neg']);
    assert.deepEqual(flagged(view.run('trace'), 'dimmed'), []);
  }));

test('flags alone are those of the whole scene', (t) =>
  withModel(fork, (model) => {
    const view = model.view();
    t.after(() => view.dispose());
    const { item } = view.json('describe', { key: 'left2' });
    for (const [command, options] of [
      ['trace', { item }],
      ['highlight', { query: 'neg' }],
    ]) {
      const { column } = readColumns(view.call(command, { ...options, flagsOnly: true }));
      const { boxFlags, edgeFlags } = readColumns(view.call('scene')).column;
      assert.deepEqual(column, { boxFlags, edgeFlags });
      assert.ok(boxFlags.some(Boolean) && edgeFlags.some(Boolean));
    }
  }));

test('isolation draws only some items, and is part of the state', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model);
    const all = (scene) => scene.boxes.map(({ title }) => title);
    assert.deepEqual(all(view.run('isolate', { item: view.item('left1') })), ['relu']);
    const scene = view.run('isolate', { item: view.item('left'), toward: 'upstream' });
    assert.deepEqual(all(scene), ['x', 'Gate', 'relu', 'sigmoid']);
    assertSound(scene);
    assert.deepEqual(scene.state.isolate, ['x', 'left']);
    assert.deepEqual(openView(t, model, scene.state).run(), scene);
    assert.equal(titles(view.run('reveal', { item: view.item('right') }), 'operator').length, 4);
  }));

test('a description has the groups around an item and its neighbours on screen', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model, { depth: 0 });
    const keys = (links) => links.map(({ key }) => key);
    const { shown, crumbs, producers, consumers } = view.ask('describe', { key: 'left2' });
    assert.equal(shown, view.item('left'));
    assert.deepEqual([crumbs, producers, consumers].map(keys), [['left'], ['x'], ['sum']]);
    const { group } = view.ask('describe', { key: 'left' });
    assert.deepEqual([group.className, group.families], ['test.Gate', [{ label: 'Activation', count: 2 }]]);
    assert.equal(view.ask('describe', { key: 'absent' }), null);
  }));

test('a bad request is refused, and leaves the view as it was', (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model);
    const before = view.run();
    const requests = [
      ['toggle', { item: 1e6 }],
      ['set', { depth: -1, direction: 'right' }],
      ['set', { direction: 'up' }],
      ['trace', { item: 0, toward: 'sideways' }],
      ['describe', { graph: 1, node: 0 }],
      ['colour', { by: 'taste' }],
      ['scene', { zoom: 2 }],
      ['paint', {}],
    ];
    for (const request of requests) assert.throws(() => view.run(...request), { code: 'bad-request' });
    assert.deepEqual(view.run(), before);
  }));

test('colouring by cost shows each number, and sums them for groups', (t) =>
  withModel(mlp, (model) => {
    const view = openView(t, model, { depth: 'all' });
    const [rows, columns] = model.signature().inputs[0].sizes;
    const scene = view.run('colour', { by: 'parameters' });
    const { item, texts } = scene.boxes.find(({ title }) => title === 'linear');
    assert.equal(view.ask('describe', { item }).number, `${rows * columns + rows}`);
    assert.ok(texts.includes(`${rows * columns + rows}`));
    assert.equal(scene.legend.title, 'Parameters');
    const styles = scene.boxes.filter(({ kind }) => kind !== 'open').map(({ style }) => style);
    assert.deepEqual(new Set(scene.legend.entries.map(({ style }) => style)), new Set(styles));
    assert.equal(view.run('colour', { by: 'family' }).legend.title, 'Operator family');
    return withModel(fork, (other) => {
      assert.equal(openView(t, other, { colour: 'operators' }).ask('describe', { key: 'left' }).number, '2');
    });
  }));

test("a user's numbers are read from JSON or CSV, as people save them", (t) =>
  withModel(fork, (model) => {
    const view = openView(t, model, { depth: 0 });
    const spellings = [
      '{"left1": 1.5, "left2": 0.5, "right": -2000, "sum": null, "absent": 1}',
      '\ufeff{"left": 1.5, "right": -2e3}\r\n',
      'left,1.5\nright,-2000',
      '\ufeffTimes\r\n\r\n"node","op","ms"\r\n"left1","a, ""b""",1.5\r\nright,,-2000\r\nsum,,\r\n\r\n',
      'node;ms\nleft;1,5\nright;-2000\n',
      'left\t1.5\n right \t-2000 \n',
    ];
    for (const data of spellings) {
      const scene = view.run('colour', { by: 'data', data });
      const numbers = ['left', 'right', 'sum'].map((key) => view.ask('describe', { key }).number);
      assert.deepEqual(numbers, ['1.5', '-2 k', null], data);
      assert.equal(scene.legend.title, data.includes('ms') ? 'ms' : 'Your numbers');
    }
    const refused = (data, message) => assert.throws(() => view.run('colour', { by: 'data', data }), message);
    refused('left,1\nright,many', /row 2: 'many' is not a number/);
    refused('left,1\nleft,2', /'left' has two numbers/);
    refused('{"left": "1"}', /left.*expected a number/);
    refused('{"absent": 1}', /none of the 1 names/);
    refused('', /expected a JSON object/);
  }));

test('the report of a node has its arguments, values, modules and source', () =>
  withModel(mlp, async (model) => {
    const node = model.signature().inputs.length;
    const report = await model.report('node', { node });
    assert.deepEqual([report.target, report.family], ['torch.ops.aten.linear.default', 'Linear']);
    assert.deepEqual(
      report.arguments.map(({ name }) => name),
      ['input', 'weight', 'bias'],
    );
    assert.deepEqual(
      report.inputs.map(({ kind }) => kind),
      ['user_input', 'parameter', 'parameter'],
    );
    assert.equal(report.inputs[1].stateName, `${report.modules.at(-1).path}.weight`);
    assert.deepEqual(
      report.outputs[0].consumers.map((consumer) => consumer.node),
      [node + 1],
    );
    assert.match(report.source.at(-1).code, /F\.linear/);
    assert.deepEqual(
      report.metadata.map(({ key }) => key),
      ['torch_fn'],
    );
    await assert.rejects(model.report('node', { node: 999 }), { code: 'bad-request' });
  }));

test('every style keeps its text readable, in light and dark', (t) =>
  withModel(fork, (model) => {
    const luminance = (colour) =>
      [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => {
        const part = parseInt(colour.slice(1 + 2 * at, 3 + 2 * at), 16) / 255;
        return sum + weight * (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
      }, 0.05);
    for (const { name, light, dark } of openView(t, model).ask('palette').styles) {
      for (const { fill, title, detail } of [light, dark]) {
        const contrasts = [title, detail].map((ink) => Math.abs(Math.log(luminance(ink) / luminance(fill))));
        assert.ok(Math.min(...contrasts) >= Math.log(4.5), name);
      }
    }
  }));
