// A diff for people: nodes by module, then the rest.
import { styleText } from 'node:util';
import { grouped, inert } from './terminal.js';

/** @import { ChangedNode, DataDifference, Diff, Difference, DiffNode } from '../wasm/analysis-types.js' */

const COLOURS = /** @type {const} */ ({ '+': 'green', '-': 'red', '~': 'yellow', '': 'bold' });

/** @typedef {(mark: keyof typeof COLOURS, text: string) => string} Painter */

/** @param {Difference} difference */
const sides = ({ before, after }) => `${before ?? '(absent)'} -> ${after ?? '(absent)'}`;

/** @param {Diff} diff @param {Painter} line */
function nodeLines({ removed, added, changed }, line) {
  /** @type {Map<string, string[]>} */
  const modules = new Map();
  /** @param {'+' | '-' | '~'} mark @param {DiffNode & Partial<ChangedNode>} node */
  const add = (mark, { name, was = name, target, type, program, module, subgraph, differences = [] }) => {
    const title = [program, module || '(top level)', subgraph && `in ${subgraph}`].filter(Boolean).join(' ');
    if (!modules.has(title)) modules.set(title, []);
    const call = `${name}${type ? `: ${type}` : ''} = ${target.replace(/^torch\.ops\./, '')}`;
    modules
      .get(title)
      ?.push(
        line(mark, `${call}${was === name ? '' : `  (was ${was})`}`),
        ...differences.map(
          (item) => `      ${inert(`${`${item.what} ${item.name}`.trim()}: ${sides(item)}`)}\n`,
        ),
      );
  };
  for (const node of removed) add('-', node);
  for (const node of added) add('+', node);
  for (const node of changed) add('~', node);
  return [...modules].flatMap(([title, lines]) => ['\n', line('', title), ...lines]);
}

/** @param {Difference | DataDifference} item @param {Painter} line */
function itemLine(item, line) {
  const name = [item.program, item.name].map((part) => (part ? `${part}: ` : '')).join('');
  if (!('data' in item)) {
    if (item.before === null) return line('+', `${name}${item.after}`);
    return item.after === null ? line('-', `${name}${item.before}`) : line('~', `${name}${sides(item)}`);
  }
  const { elements = 0, differing, largest } = item.data;
  if (!differing) return line('~', `${name}its pickle differs`);
  const most = Number(Number(largest).toPrecision(6));
  return line(
    '~',
    `${name}${grouped(differing)} of ${grouped(elements)} elements differ, by at most ${most}`,
  );
}

/** @param {[string, string]} paths @param {Diff} diff @param {boolean} coloured */
export function describeDiff([before, after], diff, coloured) {
  /** @type {Painter} */
  const line = (mark, text) => {
    const plain = `${mark && `  ${mark} `}${inert(text)}`;
    return `${coloured ? styleText(COLOURS[mark], plain, { validateStream: false }) : plain}\n`;
  };
  const sections = /** @type {const} */ ([
    'programs',
    'signature',
    'ranges',
    'guards',
    'constants',
    'weights',
  ]);
  const counts = /** @type {const} */ (['added', 'removed', 'changed']).map(
    (kind) => `${grouped(diff[kind].length)} ${kind}`,
  );
  return [
    line('', `--- ${before}`),
    line('', `+++ ${after}`),
    ...nodeLines(diff, line),
    ...sections.flatMap((name) =>
      diff[name].length === 0
        ? []
        : [
            '\n',
            line('', name[0].toUpperCase() + name.slice(1)),
            ...diff[name].map((item) => itemLine(item, line)),
          ],
    ),
    `\nNodes: ${counts.join(', ')}`,
    diff.reshaped ? `; the shapes or dtypes of ${grouped(diff.reshaped)} more follow.\n` : '.\n',
  ].join('');
}
