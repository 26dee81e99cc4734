// The generated graphs that the benchmarks of scale share.
import { seededRandom } from '../tests/support.js';

export const [SMALL, LARGE] = [15_000, 150_000];
/** How many times the cost may grow from the one to the other. */
export const LIMIT = 12;

export const bytesOf = (program) => Buffer.from(JSON.stringify(program));

/** A graph and a copy with nine operators changed, as bytes: live objects would slow the garbage collector. */
export function generate(shape, count) {
  const program = shape(count, seededRandom(1));
  const bytes = bytesOf(program);
  for (let at = 1; at < 10; at++) {
    const node = program.graph_module.graph.nodes[(at * count) / 10];
    node.target = `torch.ops.aten.${node.inputs.length > 1 ? 'sub.Tensor' : 'cos.default'}`;
  }
  return [bytes, bytesOf(program)];
}
