// Counts crossings in the same way for our routes and for Graphviz's.
import { execFileSync } from 'node:child_process';
import { program } from '../../tools/system.js';

const STEPS = 8;

function sampled([a, b, c, d]) {
  return Array.from({ length: STEPS }, (_, step) => {
    const t = (step + 1) / STEPS;
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3];
    return [0, 1].map((axis) => [a, b, c, d].reduce((sum, point, at) => sum + point[axis] * weights[at], 0));
  });
}

/** Of a scene that runs down. A stubbed edge has a start of its own. */
export const routesOf = (scene) =>
  scene.edges.map(({ from, to, stubbed, points }, index) => ({
    ends: [stubbed ? `stub${index}` : `n${from}`, `n${to}`],
    line: points.flatMap(([x, y], at) => {
      if (at === 0) return [[x, y]];
      const [left, top] = points[at - 1];
      const middle = (top + y) / 2;
      return left === x
        ? [[x, y]]
        : sampled([
            [left, top],
            [left, middle],
            [x, middle],
            [x, y],
          ]);
    }),
  }));

/** The scene's boxes at their sizes, and its edges; with `stubs`, stubbed as ours are. */
export function dotSource(scene, stubs) {
  const node = (box, index) =>
    box.kind === 'stub' ? '' : `n${index} [width=${box.width / 72}, height=${box.height / 72}]`;
  const edge = ({ from, to, stubbed }, index) =>
    `${stubs && stubbed ? `stub${index}` : `n${from}`} -> n${to}`;
  return [
    'digraph { node [shape=box, label=""]',
    ...scene.boxes.map(node),
    ...scene.edges.map(edge),
    '}',
  ].join('\n');
}

export const runDot = (source, format = 'plain') =>
  execFileSync(program('dot', 'graphviz'), [`-T${format}`], {
    input: source,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });

export function routesOfDot(source) {
  const rows = runDot(source)
    .replaceAll('\\\n', '')
    .split('\n')
    .map((row) => row.split(' '));
  return rows
    .filter(([kind]) => kind === 'edge')
    .map(([, from, to, count, ...numbers]) => {
      const points = Array.from({ length: count }, (_, at) => numbers.slice(2 * at, 2 * at + 2).map(Number));
      const line = [points[0]];
      for (let at = 0; at + 3 < points.length; at += 3) line.push(...sampled(points.slice(at, at + 4)));
      return { ends: [from, to], line };
    });
}

const side = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]) > 0;
const meet = (a, b, c, d) => side(a, b, c) !== side(a, b, d) && side(c, d, a) !== side(c, d, b);

/** How many pairs of edges cross, of those that share no end. */
export function countCrossings(routes) {
  const spans = routes.map(({ line }) => [line[0][1], line.at(-1)[1]].sort((a, b) => a - b));
  const cross = (one, other) =>
    one.some((b, i) => i > 0 && other.some((d, j) => j > 0 && meet(one[i - 1], b, other[j - 1], d)));
  let count = 0;
  routes.forEach((one, i) => {
    for (let j = 0; j < i; j++) {
      if (spans[i][1] < spans[j][0] || spans[j][1] < spans[i][0]) continue;
      if (!one.ends.some((end) => routes[j].ends.includes(end)) && cross(one.line, routes[j].line)) count++;
    }
  });
  return count;
}
