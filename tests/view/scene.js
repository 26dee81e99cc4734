// Scenes as plain objects, and the promises that every layout keeps.
import assert from 'node:assert/strict';

const ARRAYS = { u8: Uint8Array, u32: Uint32Array, f32: Float32Array };
const KINDS = ['operator', 'input', 'output', 'closed', 'open', 'stub'];
const NONE = 0xffffffff;

export function readColumns(bytes) {
  const length = new DataView(bytes.buffer, bytes.byteOffset).getUint32(0, true);
  const header = JSON.parse(Buffer.from(bytes.subarray(4, 4 + length)).toString());
  const column = {};
  for (const [name, [type, offset, count]] of Object.entries(header.columns))
    column[name] = new ARRAYS[type](bytes.buffer, bytes.byteOffset + 4 + length + offset, count);
  return { header, column };
}

export function readScene(bytes) {
  const { header, column } = readColumns(bytes);
  const range = (starts, index) =>
    Array.from({ length: starts[index + 1] - starts[index] }, (_, step) => starts[index] + step);
  const string = (index) =>
    Buffer.from(
      column.strings.subarray(column.stringStarts[index], column.stringStarts[index + 1]),
    ).toString();
  const boxes = Array.from({ length: header.boxes }, (_, index) => {
    const [x, y, width, height] = column.boxRect.subarray(4 * index, 4 * index + 4);
    const texts = range(column.cardTexts, column.boxCard[index]).map((text) =>
      string(column.textString[text]),
    );
    const flags = column.boxFlags[index];
    return {
      ...{ x, y, width, height, texts, title: texts[0], item: column.boxItem[index] },
      ...{ kind: KINDS[column.boxKind[index]], style: column.boxStyle[index] },
      ...{ dimmed: Boolean(flags & 1), matched: Boolean(flags & 2), stacked: Boolean(flags & 4) },
      parent: column.boxParent[index] === NONE ? undefined : column.boxParent[index],
    };
  });
  const edges = Array.from({ length: header.edges }, (_, index) => ({
    from: column.edgeEnds[2 * index],
    to: column.edgeEnds[2 * index + 1],
    style: column.edgeStyle[index],
    stubbed: Boolean(column.edgeFlags[index] & 8),
    sharesStub: Boolean(column.edgeFlags[index] & 16),
    points: range(column.edgePoints, index).map((at) => [column.points[2 * at], column.points[2 * at + 1]]),
  }));
  return { ...header, boxes, edges };
}

/** A view whose `run` gives scenes as objects. It is freed with the test. */
export function openView(t, model, options) {
  const view = model.view(options);
  t.after(() => view.dispose());
  const ask = (command, values) => view.json(command, values);
  return {
    ask,
    run: (command = 'scene', values = {}) => readScene(view.call(command, values)),
    item: (key) => ask('describe', { key }).item,
  };
}

export const titles = (scene, kind) => scene.boxes.filter((box) => box.kind === kind).map((box) => box.title);

/** Rectangles and points as if the direction were down. */
function upright({ state, boxes, edges }) {
  if (state.direction === 'down') return { boxes, edges };
  return {
    boxes: boxes.map((box) => ({ ...box, x: box.y, y: box.x, width: box.height, height: box.width })),
    edges: edges.map((edge) => ({ ...edge, points: edge.points.map(([x, y]) => [y, x]) })),
  };
}

const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
const contains = (a, b) =>
  a.x <= b.x && a.y <= b.y && a.x + a.width >= b.x + b.width && a.y + a.height >= b.y + b.height;

/** Boxes lie in their groups and apart; edges run forward from their producer to their consumer, through no box. */
export function assertSound(scene, label) {
  const { boxes, edges } = upright(scene);
  const bands = new Map();
  const near = ({ y, height }, visit) => {
    for (let band = Math.floor(y / 200); band <= (y + height) / 200; band++) {
      if (!bands.has(band)) bands.set(band, []);
      visit(bands.get(band));
    }
  };
  const around = (index) => (index === undefined ? [] : [index, ...around(boxes[index].parent)]);
  boxes.forEach((box, index) => {
    const outer = scene.boxes[box.parent] ?? { x: 0, y: 0, width: scene.width, height: scene.height };
    assert.ok(contains(outer, scene.boxes[index]), `${label}: ${box.title} is outside its group`);
    const own = around(index);
    near(box, (others) => {
      for (const other of others)
        if (!own.includes(other) && overlap(box, boxes[other]))
          assert.fail(`${label}: ${box.title} overlaps ${boxes[other].title}`);
      others.push(index);
    });
  });
  const touches = (box, [x, y], level) => x >= box.x && x <= box.x + box.width && Math.abs(y - level) < 0.1;
  for (const { from, to, points, stubbed } of edges) {
    const name = `${label}: the edge from ${boxes[from].title} to ${boxes[to].title}`;
    const bottom = boxes[from].y + boxes[from].height + (boxes[from].stacked ? 8 : 0);
    assert.ok(stubbed || touches(boxes[from], points[0], bottom), `${name} starts elsewhere`);
    assert.ok(touches(boxes[to], points.at(-1), boxes[to].y - 6), `${name} ends elsewhere`);
    const own = [...around(boxes[from].parent), ...around(boxes[to].parent)];
    points.slice(1).forEach(([x, y], step) => {
      const [left, top] = points[step];
      assert.ok(y > top, `${name} runs backward`);
      const hull = { x: Math.min(x, left), y: top, width: Math.abs(x - left), height: y - top };
      near(hull, (others) => {
        const met = others.find((other) => overlap(hull, boxes[other]) && !own.includes(other));
        if (met !== undefined) assert.fail(`${name} runs through ${boxes[met].title}`);
      });
    });
  }
}
