// How the program is called: its inputs and outputs by kind, its symbolic sizes and its guards.
import { fill, h } from '../dom.js';
import { capitalized, formatCount } from '../format.js';
import { code, link, manyFacts, section, stack } from './parts.js';

/** @typedef {import('../../wasm/types.js').Port} Port */

/** @type {Record<string, string>} in the order shown; other kinds follow under their own names */
const TITLES = {
  user_input: 'User inputs',
  constant_input: 'Constant inputs',
  user_output: 'User outputs',
  loss_output: 'Loss',
  user_input_mutation: 'Input mutations',
  buffer_mutation: 'Buffer mutations',
  parameter_mutation: 'Parameter mutations',
  gradient_to_parameter: 'Gradients of parameters',
  gradient_to_user_input: 'Gradients of inputs',
  token: 'Tokens',
  custom_obj: 'Custom objects',
};
/** @type {Record<string, string>} */
const WEIGHT_TITLES = { parameter: 'Parameters', buffer: 'Buffers', tensor_constant: 'Constants' };

/** @param {import('../../wasm/types.js').Signature['ranges'][0]} range */
const bounds = ({ min, max }) => `[${min ?? '−∞'}, ${max ?? '∞'}]`;

/** @type {import('./side-panel.js').Tab} */
export async function signatureTab(viewer, sheet) {
  /** @type {import('../../wasm/types.js').Signature} */
  const { inputs, outputs, call, ranges, guards } = await viewer.model.report('signature', {
    program: viewer.program,
  });
  const all = [...inputs, ...outputs];

  const row = (/** @type {Port} */ { kind, name, type, constant, target, persistent, node }) => {
    const isWeight = kind in WEIGHT_TITLES;
    const label = (isWeight ? target : name) ?? 'value';
    const note = isWeight ? persistent === false && 'not persistent' : target !== name && target;
    const title = h(
      'span',
      {},
      link(label, () => viewer.goTo({ graph: 0, node })),
      note && h('span', { class: 'muted' }, ` · ${note}`),
    );
    return h('div', { class: 'spread' }, title, code(constant ?? type));
  };
  const sections = (/** @type {Record<string, string>} */ titles) =>
    Object.entries(titles).map(([kind, title]) => {
      const ports = all.filter((port) => port.kind === kind);
      return section(ports.length > 5 ? `${title} · ${formatCount(ports.length)}` : title, stack(ports, row));
    });
  const otherKinds = all.map(({ kind }) => kind).filter((kind) => !(kind in TITLES || kind in WEIGHT_TITLES));

  fill(
    sheet,
    section('Call', call && h('pre', {}, code(`forward${call}`))),
    sections({ ...TITLES, ...Object.fromEntries(otherKinds.map((kind) => [kind, capitalized(kind)])) }),
    section(
      'Symbolic sizes',
      manyFacts(ranges, (range) => [range.expression, code(bounds(range))]),
    ),
    section(
      'Guards',
      stack(guards, (guard) => h('pre', {}, code(guard))),
    ),
    sections(WEIGHT_TITLES),
  );
}
