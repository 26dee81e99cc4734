// Every weight in a table. Choosing one reads that one only.
import { icon } from '../chrome/icons.js';
import { fill, h } from '../dom.js';
import { formatBytes, plural } from '../format.js';
import { code, link } from './parts.js';
import { Table } from './table.js';
import { showTensor } from './tensor.js';

/**
 * @typedef {import('../../wasm/types.js').Value & {kind: string, data: string, node?: number, elements?: number,
 *   bytes?: number, shares?: string}} Weight
 */

const shapeOf = (/** @type {Weight} */ { sizes }) => (sizes ? sizes.join('×') || 'scalar' : '');

/** @type {import('./side-panel.js').Tab} */
export async function tensorsTab(viewer, sheet) {
  /** @type {{tensors: Weight[]}} */
  const { tensors } = await viewer.model.report('tensors', { program: viewer.program });
  if (tensors.length === 0) return fill(sheet, h('p', { class: 'muted' }, 'This program has no weights.'));

  const [list, detail] = [h('div', { class: 'stack' }), h('div')];
  let reading = new AbortController();
  /** @type {HTMLElement | null} */
  let opener = null;
  let listTop = 0;
  const back = h(
    'button',
    { class: 'link back', click: () => choose(undefined) },
    icon('back'),
    'All tensors',
  );

  /** @param {Weight | undefined} weight */
  function choose(weight) {
    const hadFocus = sheet.matches(':focus-within');
    if (!list.hidden) [opener, listTop] = [list.querySelector(':focus'), sheet.scrollTop];
    reading.abort();
    reading = new AbortController();
    list.hidden = Boolean(weight);
    fill(detail, weight && [back, showTensor(viewer, weight, reading.signal)]);
    sheet.scrollTop = weight ? 0 : listTop;
    if (hadFocus) (weight ? back : opener)?.focus({ preventScroll: true });
  }

  /** @type {Table<Weight>} */
  const table = new Table([
    { title: 'Name', key: ({ name }) => name, cell: (weight) => link(weight.name, () => choose(weight)) },
    { title: 'Shape', key: ({ elements }) => elements ?? -1, cell: (w) => code(shapeOf(w)), isNumber: true },
    { title: 'Dtype', key: ({ dtype }) => dtype ?? '', isUnbroken: true },
    {
      title: 'Bytes',
      key: ({ bytes }) => bytes ?? -1,
      cell: ({ bytes }) => bytes !== undefined && formatBytes(bytes),
      isNumber: true,
    },
  ]);
  const summary = h('span', { role: 'status' });
  const filter = h('input', { type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the tensors' });
  const applyFilter = () => {
    const words = filter.value.toLowerCase().split(/\s+/);
    const shown = tensors.filter((weight) => {
      const text = [
        weight.name,
        weight.kind,
        weight.dtype,
        weight.type,
        weight.sizes?.join('x'),
        shapeOf(weight),
      ];
      return words.every((word) => text.join(' ').toLowerCase().includes(word));
    });
    const bytes = shown.reduce((sum, weight) => sum + (weight.bytes ?? 0), 0);
    summary.textContent = `${plural(shown.length, 'tensor')}, ${formatBytes(bytes)}`;
    table.show(shown);
  };
  filter.oninput = applyFilter;
  applyFilter();
  fill(list, h('div', { class: 'bar' }, filter, summary), table.element);
  fill(sheet, list, detail);
  return (name) => name && choose(tensors.find((weight) => weight.name === name));
}
