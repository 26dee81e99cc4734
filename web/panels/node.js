// The selection: a node in full, a group in brief, or a changed node beside what it was.
import { fill, h } from '../dom.js';
import { capitalized, formatCount } from '../format.js';
import { button, code, facts, link, links, manyFacts, section, stack } from './parts.js';
import { sideBySide } from './side-by-side.js';

/** @typedef {import('../viewer.js').Viewer} Viewer */
/** @typedef {import('../picture.js').Description} Description */
/** @typedef {{graph: number, node: number, name: string, target: string}} Reference */
/**
 * @typedef {object} Value
 * @property {string} name
 * @property {string | null} type
 * @property {string} [dtype] and the other members that a tensor has
 * @property {string | null} [argument]
 * @property {string | null} [kind]
 * @property {string | null} [stateName]
 * @property {Reference | null} [producer]
 * @property {Reference[]} [consumers]
 * @property {number} [consumerCount]
 */
/**
 * @typedef {object} NodeReport see docs/view-protocol.md
 * @property {number} graph
 * @property {number} node
 * @property {string} name
 * @property {string} op
 * @property {string} target
 * @property {string} family
 * @property {string | null} kind
 * @property {string | null} stateName
 * @property {{name: string | null, text: string, values: string[]}[]} arguments
 * @property {Value[]} inputs
 * @property {number} inputCount
 * @property {Value[]} outputs
 * @property {{path: string, className: string}[]} modules
 * @property {{file: string, line: number, function: string, code: string}[]} source
 * @property {{key: string, text: string}[]} metadata
 */

const LONGEST_ARGUMENT = 240;

/** @param {Record<string, any>} tensor */
export function tensorFacts({
  dtype,
  strides,
  storage_offset: offset,
  device,
  layout,
  requires_grad: requiresGrad,
}) {
  return [
    dtype,
    device,
    layout,
    strides && `strides (${strides.join(', ')})`,
    offset != null && `offset ${offset}`,
    requiresGrad && 'requires_grad',
  ]
    .filter(Boolean)
    .join(' · ');
}

/**
 * @param {Viewer} viewer
 * @param {string | null | undefined} name
 */
const weightLink = ({ panel }, name) =>
  name && (panel.names.includes('tensors') ? link(name, () => panel.show('tensors', name)) : code(name));

/**
 * @param {Viewer} viewer
 * @param {Value} value
 * @param {(reference: Reference) => HTMLElement} linkTo
 */
function valueCard(viewer, value, linkTo) {
  const { name, type, dtype, kind, stateName, producer, consumers = [], consumerCount = 0 } = value;
  const unlisted = consumerCount - consumers.length;
  return h(
    'div',
    { class: 'value' },
    h('div', { class: 'spread' }, h('b', {}, value.argument ?? name), code(type)),
    dtype && h('p', { class: 'small' }, tensorFacts(value)),
    facts([
      stateName
        ? [capitalized(kind ?? 'weight').replace(/_/g, ' '), weightLink(viewer, stateName)]
        : ['From', producer && linkTo(producer)],
      ['Used by', links(consumers, linkTo)],
      ['Not listed', unlisted > 0 && `${formatCount(unlisted)} more`],
    ]),
  );
}

/**
 * @param {Viewer} viewer
 * @param {NodeReport} node
 * @param {boolean} isRemoved whether it is in the older of two models only
 */
function nodeSections(viewer, node, isRemoved) {
  const linkTo = (/** @type {Reference} */ { graph, node: index, name }) =>
    link(name, () => viewer.goTo({ graph, node: index, ...(isRemoved && { side: 'before' }) }));
  const inputsFrom = async (/** @type {number} */ firstInput) => {
    const { model, other } = /** @type {import('../library.js').Loaded} */ (viewer.loaded);
    const address = { program: viewer.program, graph: node.graph, node: node.node, firstInput };
    /** @type {Value[]} */
    let inputs = [];
    const report = (isRemoved ? model : (other ?? model)).report('node', address);
    await viewer.attempt(
      report.then((next) => ({ inputs } = next)),
      'Reading',
    );
    return inputs;
  };
  const card = (/** @type {Value} */ value) => valueCard(viewer, value, linkTo);
  const frame = (/** @type {NodeReport['source'][0]} */ { file, line, function: name, code: text }) =>
    h(
      'div',
      {},
      h(
        'p',
        { class: 'small', title: file },
        `${file.split(/[\\/]/).slice(-3).join('/')}:${line} in ${name}`,
      ),
      text && h('pre', {}, text),
    );
  const module = (/** @type {NodeReport['modules'][0]} */ { path, className }) =>
    h(
      'div',
      { class: 'spread' },
      code(path) ?? '(root)',
      h('span', { class: 'muted', title: className }, className?.split('.').at(-1)),
    );
  return [
    section(
      'Arguments',
      manyFacts(node.arguments, ({ name, text }, index) => [
        name ?? `${index}`,
        code(text, LONGEST_ARGUMENT),
      ]),
    ),
    section('Inputs', stack(node.inputs, card, { total: node.inputCount, from: inputsFrom })),
    section('Outputs', stack(node.outputs, card)),
    section('Module', stack(node.modules, module)),
    section('Source', stack(node.source.toReversed(), frame)),
    section(
      'Metadata',
      stack(node.metadata, ({ key, text }) => h('div', {}, h('p', { class: 'small' }, key), code(text))),
    ),
  ];
}

/**
 * @param {Viewer} viewer
 * @param {Description} selection
 */
function groupSections(viewer, { group, producers, consumers }) {
  const linkTo = (/** @type {import('../picture.js').Link} */ { item, title, detail }) =>
    h(
      'div',
      { class: 'spread' },
      link(title, () => viewer.goTo({ item })),
      h('span', { class: 'muted' }, detail),
    );
  return [
    section('Operators', facts(group?.families.map(({ label, count }) => [label, formatCount(count)]) ?? [])),
    section('Fed by', stack(producers, linkTo)),
    section('Feeds', stack(consumers, linkTo)),
  ];
}

/**
 * @param {Viewer} viewer
 * @param {Description} selection
 */
function actions(viewer, { item, group }) {
  const { picture } = viewer;
  /** @type {(label: string, work: () => Promise<unknown>) => HTMLElement} */
  const action = (label, work) => button(label, () => viewer.attempt(work()));
  return h(
    'div',
    { class: 'actions' },
    group && action(group.open ? 'Close' : 'Open', () => picture.toggle(item)),
    action('Upstream', () => picture.trace('upstream')),
    action('Downstream', () => picture.trace('downstream')),
    action('Isolate', () => picture.isolate({ item, toward: picture.tracedToward })),
  );
}

/**
 * @param {Viewer} viewer
 * @param {Description} selection
 */
async function describe(viewer, selection) {
  const { title, path, change, changes = [], group, number, graph, node: index } = selection;
  const { model, other } = /** @type {import('../library.js').Loaded} */ (viewer.loaded);
  /** @type {(from: typeof other, at: import('../picture.js').NodeAddress | null | undefined) => Promise<NodeReport> | undefined} */
  const report = (from, at) => (at ? from?.report('node', { program: viewer.program, ...at }) : undefined);
  const address = graph === null || index === null ? null : { graph, node: index };
  const [before, after] = await Promise.all([
    report(model, other ? selection.before : address),
    report(other, selection.after),
  ]);
  const node = after ?? before;
  return [
    h(
      'div',
      { class: 'spread' },
      h('h2', {}, title),
      change && h('b', { class: change }, capitalized(change)),
    ),
    facts([
      ['Name', code(node?.name !== title ? node?.name : null)],
      ['Target', code(node?.target !== node?.name ? node?.target : null)],
      ['Kind', node && (node.kind ?? node.op).replace(/_/g, ' ')],
      ['Tensor', weightLink(viewer, node?.stateName)],
      ['Module', code(path)],
      ['Class', code(group?.className)],
      ['Blocks', group && group.repeats > 1 && formatCount(group.repeats)],
      [
        'Operators',
        group && formatCount(group.operators) + (group.hidden ? `, ${formatCount(group.hidden)} hidden` : ''),
      ],
      [viewer.picture.scene?.header.legend.title ?? '', number],
    ]),
    actions(viewer, selection),
    section(
      'Changes',
      stack(changes, (sentence) => h('p', {}, capitalized(sentence))),
    ),
    before && after && change && section('Old and new', sideBySide(before, after)),
    ...(node ? nodeSections(viewer, node, Boolean(other && !after)) : groupSections(viewer, selection)),
  ];
}

/** @type {import('./side-panel.js').Tab} */
export async function nodeTab(viewer, sheet) {
  let shownAs = '';
  return async () => {
    const { selection } = viewer.picture;
    const wanted = JSON.stringify([selection?.item, selection?.group && selection, selection?.number]);
    if (wanted === shownAs) return;
    shownAs = wanted;
    const content = selection
      ? await describe(viewer, selection)
      : h('p', { class: 'muted' }, 'Choose a node or a module in the graph.');
    if (wanted !== shownAs) return;
    const hadFocus = sheet.matches(':focus-within');
    fill(sheet, content);
    sheet.scrollTop = 0;
    if (hadFocus) sheet.focus({ preventScroll: true });
  };
}
