// Programs with shapes that are hard to draw.
import { call, program } from '../programs.js';

const UNARY = ['relu.default', 'neg.default', 'exp.default', 'sin.default', 'tanh.default'];

/** `inModule('a.b', 'Outer', 'Inner')`: the metadata of a node that was traced there. */
export function inModule(path, ...classes) {
  const frames = path.split('.').map((_, level, parts) => {
    const key = parts.slice(0, level + 1).join('.');
    return `L__self__${key},${key.replace(/@\d+/g, '')},test.${classes[level] ?? 'Layer'}`;
  });
  return { nn_module_stack: ['L__self__,,test.Model', ...frames].join(';') };
}

export const unary = (from, to, metadata, operator = UNARY[0]) =>
  call(operator, { self: from }, to, metadata);
export const add = (self, other, to, metadata) => call('add.Tensor', { self, other }, to, metadata);
const cat = (names, to) =>
  call('cat.default', { tensors: { as_tensors: names.map((name) => ({ name })) } }, to);

const value = (index) => (index < 0 ? 'x' : `v${index}`);
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const ending = (nodes) => program(['x'], nodes, [nodes.at(-1).name]);

/** Each makes a program of about `count` nodes. Operators are random, so that little folds. */
export const shapes = {
  deep: (count, random) => ending(times(count, (i) => unary(value(i - 1), value(i), {}, random.pick(UNARY)))),
  wide: (count, random) =>
    ending([
      ...times(count, (i) => unary('x', value(i), {}, random.pick(UNARY))),
      cat(times(count, value), 'y'),
    ]),
  'fan-out': (count, random) =>
    ending(
      times(count, (i) =>
        call(random.pick(['add.Tensor', 'mul.Tensor']), { self: value(i - 1), other: 'x' }, value(i)),
      ),
    ),
  'fan-in': (count, random) =>
    ending([
      ...times(count, (i) => unary(value(i - 1), value(i), {}, random.pick(UNARY))),
      cat(times(count, value), 'y'),
    ]),
  backward: (count, random) =>
    ending(
      times(count, (i) =>
        i < count / 2
          ? unary(value(i - 1), value(i), {}, random.pick(UNARY))
          : add(value(i - 1), value(count - 1 - i), value(i)),
      ),
    ),
  layers: (count) =>
    ending(
      times(count, (i) => {
        const metadata = inModule(`layer${Math.floor(i / 10)}`);
        return i % 10 === 9
          ? add(value(i - 1), value(i - 10), value(i), metadata)
          : add(value(i - 1), 'x', value(i), metadata);
      }),
    ),
  tangled: (count, random) =>
    ending(
      times(count, (i) => add(value(i - 1 - random.below(20)), value(random.below(i + 1) - 1), value(i))),
    ),
};

/** Random wiring, in modules that nest, interleave and are called again. */
export function randomProgram(count, random) {
  let path = '';
  const nodes = times(count, (i) => {
    if (random() < 0.3) path = times(random.below(4), () => random.pick(['a', 'b', 'c', 'a@1'])).join('.');
    const source = () => value(random() < 0.8 ? i - 1 - random.below(4) : random.below(i + 1) - 1);
    const metadata = path ? inModule(path) : {};
    return random() < 0.5
      ? add(source(), source(), value(i), metadata)
      : unary(source(), value(i), metadata, random.pick(UNARY));
  });
  return ending(nodes);
}
