import assert from 'node:assert/strict';
import { test } from 'node:test';
import { factsOf, filesIn, fixture, seededRandom, withModel } from '../support.js';
import { programText, unzip } from '../zip.js';
import { makeSafetensors, parseSafetensors, withWeights } from './weights.js';

const unweighted = fixture('export/2.14/order_a.pt2');
const layouts = fixture('export/2.14/weight_layouts.pt2');
const convert = (input, format, options) => withModel(input, (model) => model.export(format, options));
const report = (input, name, options) => withModel(input, (model) => model.report(name, options));
const tensorsOf = async (input, options) => parseSafetensors(await convert(input, 'safetensors', options));

const DTYPES = [
  [1, 1],
  [6, 2],
  [7, 4],
  [5, 8],
];

/** Permuted, stepped, expanded or offset, with about `count` elements. */
function randomView(random, count) {
  const rank = random.below(4) + (count > 1000);
  const sizes = Array.from(
    { length: rank },
    () => 1 + Math.round((0.5 + random() / 2) * count ** (1 / rank)),
  );
  const strides = [];
  let reach = 1;
  for (const axis of random.shuffled([...sizes.keys()])) {
    strides[axis] = reach * random.pick([0, 1, 1, 1, 1, 2]);
    reach = Math.max(reach, strides[axis] * sizes[axis]);
  }
  const offset = random.pick([0, 0, 3]);
  return { sizes, strides, offset, reach: reach + offset };
}

function gather(storage, itemSize, { sizes, strides, offset }) {
  const [items, Items] = ((Type) => [new Type(storage.buffer), Type])(
    { 1: Uint8Array, 2: Uint16Array, 4: Uint32Array, 8: BigUint64Array }[itemSize],
  );
  const gathered = new Items(sizes.reduce((a, b) => a * b, 1));
  let next = 0;
  const walk = (axis, place) => {
    if (axis === sizes.length) gathered[next++] = items[place];
    else for (let i = 0; i < sizes[axis]; i++) walk(axis + 1, place + i * strides[axis]);
  };
  walk(0, offset);
  return Buffer.from(gathered.buffer);
}

test('views of a storage keep their elements through every conversion', async () => {
  const random = seededRandom(4);
  for (let round = 0; round < 60; round++) {
    // The first rounds pass the size of the blocks that a reader gathers, and of the windows that are filled.
    const [[dtype, itemSize], count] =
      round < 2 ? [DTYPES[3], 6e6] : [random.pick(DTYPES), random.pick([5, 300, 40000])];
    const views = Array.from({ length: 1 + random.below(3) }, (_, i) => ({
      name: `v${i}`,
      payload: 'weight_0',
      dtype,
      ...randomView(random, count),
    }));
    const storage = Buffer.alloc(
      8 * Math.ceil((itemSize * Math.max(...views.map(({ reach }) => reach))) / 8),
    );
    new Uint32Array(storage.buffer).forEach((_, i, words) => (words[i] = Math.imul(i + round, 0x9e3779b1)));
    const archive = withWeights(unweighted, views, [['weight_0', storage]], {
      deflate: round > 2 && round % 3 === 0,
    });
    const weights = await convert(new Blob([archive]), 'safetensors');
    const stripped = await convert(archive, 'pt2', { stripWeights: true });
    const restored = await convert(stripped, 'pt2', {
      weights: new Blob([weights]),
      torch: random.pick(['2.6', '2.8', '2.14']),
    });
    for (const tensors of [
      parseSafetensors(weights),
      await tensorsOf(await convert(new Blob([restored]), 'pt2')),
    ]) {
      for (const view of views)
        assert.ok(tensors[view.name].data.equals(gather(storage, itemSize, view)), JSON.stringify(view));
    }
    assert.deepEqual(await report(restored, 'tensors'), await report(archive, 'tensors'));
  }
});

test('each value of a weight is what PyTorch says, from raw and pickled payloads', async () => {
  let compared = 0;
  for (const path of filesIn(fixture('export'), '.pt2').filter((name) => /weight_|mlp/.test(name))) {
    for (const [name, { shape, values, dtype }] of Object.entries(factsOf(path).weights ?? {})) {
      const tensor = await report(path, 'tensor', { name, limit: 32 });
      const numbers = (texts) => texts.map((text) => ({ True: 1, False: 0 })[text] ?? Math.fround(text));
      const ours = tensor.values.flatMap((text) => /^\((.+?[^e])([+-].+)j\)$/.exec(text)?.slice(1) ?? text);
      assert.deepEqual(
        [`torch.${tensor.dtype}`, tensor.sizes, numbers(ours)],
        [dtype, shape, numbers(values)],
        `${path}: ${name}`,
      );
      compared++;
    }
  }
  assert.ok(compared > 50);
});

test('the summary of a tensor passes over what is not finite', async () => {
  const summarize = (dtype, items, options) => {
    const views = [{ name: 'w', payload: 'weight_0', dtype, sizes: [items.length], strides: [1] }];
    return report(withWeights(unweighted, views, [['weight_0', Buffer.from(items.buffer)]]), 'tensor', {
      name: 'w',
      ...options,
    });
  };
  const mixed = await summarize(7, Float32Array.of(0, 2, NaN, 4, -Infinity, 10), {
    bins: 5,
    offset: 2,
    limit: 3,
  });
  assert.deepEqual(mixed, {
    ...mixed,
    values: ['nan', '4.0', '-inf'],
    ...{ min: 0, max: 10, mean: 4, std: Math.sqrt(14), nans: 1, infinities: 1, zeros: 1 },
    histogram: { low: 0, high: 10, counts: [1, 1, 1, 0, 1] },
  });
  const extreme = await summarize(8, Float64Array.of(-1e308, 1e308), { bins: 2 });
  assert.deepEqual([extreme.mean, extreme.std, extreme.histogram.counts], [0, 1e308, [1, 1]]);
  assert.equal((await summarize(7, Float32Array.of(NaN))).histogram, null);
  assert.deepEqual((await summarize(5, BigInt64Array.of(-(2n ** 63n) + 1n))).values, [
    '-9223372036854775807',
  ]);
  assert.deepEqual((await summarize(6, Uint16Array.of(1, 0x7c00, 0xfbff))).values, [
    '5.9604645e-08',
    'inf',
    '-65504.0',
  ]);
  assert.deepEqual((await summarize(31, Uint8Array.of(0x80, 0x7f, 0x40))).values, ['nan', '240.0', '1.0']);
});

test('the table of tensors names ties, and says which have no data', async () => {
  const { tensors } = await report(layouts, 'tensors');
  assert.deepEqual(
    tensors
      .filter(({ shares }) => shares)
      .map(({ name, shares }) => [name, shares].sort())
      .sort(),
    [
      ['first.weight', 'second.weight'],
      ['whole', 'window'],
    ],
  );
  const meta = fixture('export/reported/meta_weights.pt2');
  assert.deepEqual(
    (await report(meta, 'tensors')).tensors.map(({ data, bytes }) => [data, bytes]),
    [
      ['absent', 2 ** 34],
      ['absent', 2 ** 18],
    ],
  );
  await assert.rejects(report(meta, 'tensor', { name: 'bias' }), /'bias': the file holds no data/);
});

test('globs pick tensors, and what a format cannot hold is refused', async () => {
  assert.deepEqual(
    Object.keys(await tensorsOf(layouts, { tensor: ['*.weight', 'scalar', '!second.*'] })).sort(),
    ['first.weight', 'scalar'],
  );
  await assert.rejects(
    convert(layouts, 'npz', { tensor: 'nothing*' }),
    /no weight's name matches 'nothing\*'/,
  );
  await assert.rejects(
    convert(fixture('export/2.14/weight_dtypes.pt2'), 'npz'),
    /'w_bfloat16' is bfloat16, which NumPy/,
  );
  const stripped = await convert(layouts, 'pt2', { stripWeights: true });
  for (const format of ['safetensors', 'npz'])
    await assert.rejects(convert(stripped, format), { code: 'refused' });
  const view = { name: '../up', payload: 'weight_0', sizes: [2], strides: [1] };
  await assert.rejects(
    convert(withWeights(unweighted, [view], [['weight_0', Buffer.alloc(8)]]), 'npz'),
    /no safe path/,
  );
  for (const format of ['pt2', 'safetensors']) {
    await assert.rejects(
      convert(withWeights(unweighted, [view], [['weight_0', Buffer.alloc(4)]]), format),
      /too short/,
    );
  }
});

test('awkward names come through as plain text', async () => {
  const path = fixture('export/2.14/awkward_names.pt2');
  const names = Object.keys(factsOf(path).weights).sort();
  assert.deepEqual(Object.keys(await tensorsOf(path)).sort(), names);
  assert.deepEqual(
    [...unzip(await convert(path, 'npz')).keys()].sort(),
    names.map((name) => `${name}.npy`),
  );
});

test('putting weights back checks names, shapes, dtypes and ties', async () => {
  const tensors = await tensorsOf(layouts);
  const stripped = await convert(layouts, 'pt2', { stripWeights: true });
  const restore = (changes, input = stripped) => {
    const changed = Object.entries({ ...tensors, ...changes }).filter(([, tensor]) => tensor);
    return convert(input, 'pt2', { weights: makeSafetensors(Object.fromEntries(changed)) });
  };
  const tied = tensors['second.weight'];
  await assert.rejects(restore({ scalar: undefined }), /lacks the weight 'scalar'/);
  await assert.rejects(restore({ whole: undefined }), /lacks the weight 'whole'/);
  await assert.rejects(restore({ stray: tied }), /has a tensor 'stray'/);
  await assert.rejects(
    restore({ 'first.weight': { ...tied, shape: [2, 8] } }),
    /f32\[4, 4\] in the program, and f32\[2, 8\]/,
  );
  await assert.rejects(restore({ 'first.weight': { ...tied, dtype: 'I32' } }), /and i32\[4, 4\]/);
  await assert.rejects(
    restore({ 'first.weight': { ...tied, data: Buffer.alloc(64) } }),
    /tied.*different values/,
  );
  await assert.rejects(
    convert(stripped, 'pt2', { weights: makeSafetensors(tensors).subarray(0, -1) }),
    /truncated/,
  );
  assert.deepEqual(await tensorsOf(await restore({ 'first.weight': undefined, window: undefined })), tensors);
  assert.deepEqual(await tensorsOf(await restore({}, Buffer.from(programText(layouts)))), tensors);
});

test('the weights of a package go out and come back under their programs', async () => {
  const path = fixture('export/reported/two_programs.pt2');
  const weights = await convert(path, 'safetensors');
  const { graphs } = await withModel(path, (model) => model.info());
  assert.ok(
    Object.keys(parseSafetensors(weights)).every((key) =>
      graphs.some(({ name }) => key.startsWith(`${name}/`)),
    ),
  );
  const restored = await convert(await convert(path, 'pt2', { stripWeights: true }), 'pt2', { weights });
  assert.deepEqual(await convert(restored, 'safetensors'), weights);
});
