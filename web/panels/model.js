// The file as a whole.
import { auditSections } from '#edition';
import { fill, h } from '../dom.js';
import { formatBytes, formatCount } from '../format.js';
import { code, facts, section, stack } from './parts.js';

/** @type {(name: string, amount: string) => HTMLElement} */
const row = (name, amount) =>
  h('div', { class: 'spread' }, code(name), h('span', { class: 'muted' }, amount));

/** @param {import('../../wasm/types.js').Info} info */
export const contentsOf = ({ contents = [] }) =>
  section(
    'Contents',
    stack(contents, (entry) => row(entry.name, formatBytes(entry.bytes))),
  );

/** @type {import('./side-panel.js').Tab} */
export async function modelTab(viewer, sheet) {
  /** @type {import('../../wasm/types.js').Info} */
  const info = await viewer.model.report('info');
  const { description, producer, bytes, graphs } = info;
  const graph = graphs.find(({ name }) => name === viewer.program) ?? graphs[0];
  const opsets = Object.entries(graph.opset_version ?? {}).map((opset) => opset.join(' '));
  fill(
    sheet,
    section(
      'File',
      facts([
        ['Format', description],
        ['Producer', producer],
        ['Size', formatBytes(bytes)],
        ['Schema', graph.schema_version],
        ['Operator sets', opsets.join(', ')],
        ['Dialect', graph.verifiers?.join(', ')],
        ['Subgraphs', graph.subgraphs > 0 && formatCount(graph.subgraphs)],
        ...Object.entries(graph.metadata).map(
          ([key, text]) => /** @type {[string, Node | null]} */ ([key, code(text)]),
        ),
      ]),
    ),
    auditSections(viewer),
    section(
      'Operators',
      stack(Object.entries(graph.operators), ([target, count]) => row(target, formatCount(count))),
    ),
    contentsOf(info),
  );
}
