// The tables of the benchmarks of scale. Arguments name the shapes (or `exported`) and the operations to keep to.
import { exportedInputs, generators } from './inputs.js';

const [SMALL, LARGE] = [15_000, 150_000];
/** How many times the cost may grow from the one to the other. */
const LIMIT = 12;

export function chosen(all) {
  const named = Object.entries(all).filter(([name]) => process.argv.includes(name));
  return named.length > 0 ? Object.fromEntries(named) : all;
}

function printTable(title, columns, cell) {
  const lines = Object.keys(Object.values(columns)[0]).map((name) => [
    name,
    ...Object.values(columns).map((costs) =>
      costs[name].every(({ time }) => time) ? cell(costs[name]) : 'none',
    ),
  ]);
  const rows = [['', ...Object.keys(columns)], ...lines];
  const widths = rows[0].map((_, at) => Math.max(...rows.map((row) => row[at].length)));
  console.log(`${title}\n`);
  for (const row of rows)
    console.log(row.map((text, at) => (at ? text.padStart(widths[at]) : text.padEnd(widths[at]))).join('  '));
  console.log();
}

function printGrowth(columns, key, unit, factor, digits) {
  const title = `${unit} per node at ${LARGE} nodes, and growth from ${SMALL} (! is over ${LIMIT}x)`;
  printTable(title, columns, ([small, large]) => {
    const growth = large[key] / small[key];
    const shown = `${growth.toFixed(1)}x${growth > LIMIT ? '!' : ' '}`.padStart(7);
    return ((large[key] * factor) / LARGE).toFixed(digits) + shown;
  });
}

/**
 * `measure(...inputs)` gives, for each operation, its `time` and perhaps `bytes` on each input. An operation that an
 * input does not allow has no time.
 */
export async function printCosts(measure) {
  const { exported, ...shapes } = chosen({ ...generators, exported: exportedInputs });
  const [generated, real] = [{}, {}];
  for (const [name, generate] of Object.entries(shapes))
    generated[name] = await measure(generate(SMALL), generate(LARGE));
  const [costs] = Object.values(generated).flatMap(Object.values);
  if (costs) printGrowth(generated, 'time', 'Microseconds', 1000, 2);
  if (costs?.[0].bytes) printGrowth(generated, 'bytes', 'Bytes of memory', 1, 0);
  if (!exported) return;
  for (const [name, input] of Object.entries(exported())) real[name] = await measure(input);
  printTable('Milliseconds on exported models', real, ([{ time }]) => time.toFixed(time < 10 ? 2 : 0));
}
