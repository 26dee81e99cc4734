// What the program costs, in total, by module and by operator, for the sizes that its symbols are given.
import { field, select } from '../chrome/fields.js';
import { colourField } from '../chrome/view-menu.js';
import { fill, h } from '../dom.js';
import { formatAmount, formatBytes, formatCount, plural } from '../format.js';
import { code, facts, link, section } from './parts.js';
import { Table } from './table.js';

/** @import { Cost, OperatorCost, Stats } from '../../wasm/analysis-types.js' */
/** @import { Viewer } from '../viewer.js' */
/** @typedef {Stats['modules'][0]} ModuleCost */

/** @type {[keyof Cost, string, (amount: number) => string][]} */
const COSTS = [
  ['parameters', 'Parameters', formatAmount],
  ['weight_bytes', 'Weights', formatBytes],
  ['flops', 'FLOPs', formatAmount],
  ['peak_activation_bytes', 'Peak memory', formatBytes],
  ['nodes', 'Operators', formatCount],
];
// The table of modules starts at the first depth that has this many.
const ENOUGH_MODULES = 6;

/** @param {Stats} stats */
function caveats({ operators, unsized_values: unsized, subgraphs }) {
  const uncounted = operators.filter(({ counting }) => counting !== 'counted' && counting !== 'free');
  return [
    'Peak memory is that of activations, and tied weights count once.',
    uncounted.length > 0 &&
      `The FLOPs leave out ${plural(uncounted.length, 'kind')} of operator, marked below.`,
    unsized > 0 && `The peak leaves out ${plural(unsized, 'value')} of unknown size.`,
    subgraphs > 0 && 'Each subgraph counts once, whether it runs never or often.',
  ]
    .filter(Boolean)
    .join(' ');
}

/**
 * @param {Viewer} viewer
 * @param {Stats['dims']} dims
 * @param {() => Promise<void>} recount
 */
function sizeFields(viewer, dims, recount) {
  const inputs = dims.map(({ value }) =>
    h('input', {
      type: 'number',
      min: 0,
      placeholder: value === null ? 'no value' : `${value}, the stored hint`,
    }),
  );
  const change = async () => {
    const { picture } = viewer;
    viewer.dims = inputs.flatMap(({ value }, at) => (value ? `${dims[at].symbol}=${value}` : []));
    await recount();
    if (!['family', 'data'].includes(picture.colouring.by))
      await picture.colour({ by: picture.colouring.by, dim: viewer.dims });
  };
  for (const input of inputs) input.onchange = () => viewer.attempt(change());
  return inputs.map((input, at) => field(dims[at].symbol, input));
}

/** @param {Viewer} viewer */
function moduleTable(viewer) {
  const goTo = async (/** @type {string} */ path) => {
    if (await viewer.picture.goTo({ key: path })) return;
    // A module of one operator is drawn as that operator.
    const { hits } = await viewer.picture.ask('search', { query: `module:${path}` });
    const hit = hits.find((/** @type {import('../picture.js').Link} */ hit) => hit.path === path);
    if (hit) await viewer.picture.goTo({ item: hit.item });
  };
  /** @type {Table<ModuleCost>} */
  const table = new Table([
    {
      title: 'Module',
      key: ({ path }) => path,
      cell: ({ path }) => link(path, () => viewer.attempt(goTo(path))),
    },
    ...COSTS.map(([name, title, format]) => ({
      title,
      key: (/** @type {ModuleCost} */ cost) => cost[name],
      cell: (/** @type {ModuleCost} */ cost) => (cost[name] ? format(cost[name]) : '–'),
      isNumber: true,
    })),
  ]);
  return table;
}

/** @returns {Table<OperatorCost>} */
const operatorTable = () =>
  new Table([
    {
      title: 'Operator',
      key: ({ target }) => target,
      cell: ({ target }) => code(target.replace(/^torch\.ops\./, '')),
    },
    { title: 'Calls', key: ({ calls }) => calls, cell: ({ calls }) => formatCount(calls), isNumber: true },
    {
      title: 'FLOPs',
      key: ({ flops }) => flops ?? -1,
      cell: ({ flops, counting }) =>
        counting === 'counted'
          ? formatAmount(Number(flops))
          : counting === 'free'
            ? '–'
            : h('span', { class: 'changed' }, counting),
      isNumber: true,
    },
  ]);

/** @type {import('./side-panel.js').Tab} */
export async function statsTab(viewer, sheet) {
  /** @type {() => Promise<Stats>} */
  const count = () => viewer.model.report('stats', { program: viewer.program, dim: viewer.dims });
  let stats = await count();
  const [totals, modules, operators] = [h('div', { class: 'stack' }), moduleTable(viewer), operatorTable()];

  const depths = [...new Set(stats.modules.map(({ depth }) => depth))].sort((a, b) => a - b);
  const within = (/** @type {number} */ depth) => stats.modules.filter((module) => module.depth <= depth);
  const firstDepth = depths.find((depth) => within(depth).length >= ENOUGH_MODULES) ?? depths.at(-1);
  const depth = select(
    depths.map((each, at) => [`${each}`, `${at + 1}`]),
    `${firstDepth}`,
    () => render(),
  );
  function render() {
    fill(
      totals,
      facts(
        COSTS.map(([name, title, format]) => [
          title,
          format === formatAmount ? formatCount(stats[name]) : format(stats[name]),
        ]),
      ),
      h('p', { class: 'small' }, caveats(stats)),
    );
    modules.show(within(Number(depth.value)));
    operators.show(stats.operators);
  }
  const recount = async () => {
    stats = await count();
    render();
  };
  render();
  sheet.classList.add('wide');
  const colouring = h('div');
  fill(
    sheet,
    section('Total', totals, colouring),
    section('Symbolic sizes', ...sizeFields(viewer, stats.dims, recount)),
    depths.length > 0 && section('By module', field('Levels', depth), modules.element),
    section('By operator', stats.operators.length > 0 && operators.element),
  );
  // The View menu sets the colours too.
  let colouredBy = '';
  return () => {
    if (viewer.loaded?.other || colouredBy === viewer.picture.colouring.by) return;
    colouredBy = viewer.picture.colouring.by;
    if (colouring.matches(':focus-within')) return;
    fill(colouring, colourField(viewer));
  };
}
