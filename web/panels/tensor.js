// One weight: its metadata, a summary and a histogram of its data, and its values a page at a time.
import { fill, h, styled, svg } from '../dom.js';
import { capitalized, formatBytes, formatCount, formatNumber } from '../format.js';
import { button, code, facts, link, section } from './parts.js';

/** @typedef {import('./tensors.js').Weight} Weight */
/** @typedef {{low: number, high: number, counts: number[]}} Histogram */
/** @typedef {{sizes: number[], elements: number, offset: number, values: string[]}} Page */

const PAGE_VALUES = 256;

/** @type {Record<string, string>} */
const WITHOUT_DATA = {
  absent: 'The file does not hold its data.',
  truncated: 'The file holds only a part of its data.',
  opaque: 'Its data is an object that only Python can read.',
};

/** @param {Histogram} histogram */
function chart({ low, high, counts }) {
  const most = Math.max(...counts);
  const edge = (/** @type {number} */ bin) =>
    formatNumber(low * (1 - bin / counts.length) + high * (bin / counts.length));
  const bars = counts.map((count, bin) => {
    // A lone outlier still gets a bar that can be seen.
    const height = count && Math.max(1.5, (100 * count) / most);
    const title = svg('title', {});
    title.textContent = `${edge(bin)} to ${edge(bin + 1)}: ${formatCount(count)}`;
    return svg('rect', { x: bin + 0.06, y: 100 - height, width: 0.88, height }, title);
  });
  const attributes = {
    class: 'histogram',
    viewBox: `0 0 ${counts.length} 100`,
    preserveAspectRatio: 'none',
    role: 'img',
    'aria-label': `Histogram from ${edge(0)} to ${edge(counts.length)}`,
  };
  const axis = h(
    'div',
    { class: 'spread small' },
    h('span', {}, edge(0)),
    h('span', {}, edge(counts.length)),
  );
  return h('div', {}, svg('svg', attributes, ...bars), axis);
}

/**
 * A line for each run of the last dimension, under the index of its first value.
 * @param {Page} page
 */
function valueLines({ sizes, offset, values }) {
  const lines = [];
  const length = sizes.at(-1) ?? 1;
  for (let at = 0; at < values.length;) {
    let rest = offset + at;
    const index = sizes.toReversed().map((size) => {
      const place = rest % size;
      rest = (rest - place) / size;
      return place;
    });
    const run = values.slice(at, (at += length - (index[0] ?? 0)));
    lines.push(
      h('p', { class: 'small' }, `[${index.reverse().join(', ')}]`),
      h(
        'div',
        { class: 'numbers' },
        run.map((value) => h('span', {}, value)),
      ),
    );
  }
  return lines;
}

/**
 * @param {Page} first
 * @param {(offset: number) => Promise<Page>} read
 * @param {import('../viewer.js').Viewer} viewer
 */
function pagedValues(first, read, viewer) {
  const [lines, position] = [h('div'), h('span', { role: 'status' })];
  const last = Math.floor((first.elements - 1) / PAGE_VALUES) * PAGE_VALUES;
  let { offset } = first;
  const show = (/** @type {Page} */ page) => {
    const [from, to, all] = [page.offset + 1, page.offset + page.values.length, page.elements].map(
      formatCount,
    );
    position.textContent = `${from}–${to} of ${all}`;
    fill(lines, valueLines(page));
    styled(lines, { '--widest': `${Math.max(...page.values.map((value) => value.length))}ch` });
  };
  const turn = (/** @type {number} */ step) => () => {
    offset = (offset + step * PAGE_VALUES + last + PAGE_VALUES) % (last + PAGE_VALUES);
    viewer.attempt(read(offset).then((page) => page.offset === offset && show(page)));
  };
  show(first);
  const bar = h('div', { class: 'bar' }, button('Previous', turn(-1)), button('Next', turn(1)), position);
  return h('div', { class: 'stack' }, last > 0 && bar, lines);
}

/**
 * @param {import('../viewer.js').Viewer} viewer
 * @param {string} name
 * @param {import('../worker/connection.js').Watch} watch
 */
async function dataSections(viewer, name, watch) {
  const options = { program: viewer.program, name, limit: PAGE_VALUES };
  const data = await viewer.model.report('tensor', options, watch);
  const read = (/** @type {number} */ offset) =>
    viewer.model.report('tensor', { ...options, offset, summary: 'false' }, watch);
  const number = (/** @type {number | null} */ value) => value !== null && code(formatNumber(value));
  return [
    section(
      'Summary',
      facts([
        ['Min', number(data.min)],
        ['Max', number(data.max)],
        ['Mean', number(data.mean)],
        ['Deviation', number(data.std)],
        ['NaN', formatCount(data.nans)],
        ['Infinite', formatCount(data.infinities)],
        ['Zero', formatCount(data.zeros)],
      ]),
    ),
    section('Histogram', data.histogram && chart(data.histogram)),
    section('Values', data.elements > 0 && pagedValues(data, read, viewer)),
  ];
}

/**
 * @param {import('../viewer.js').Viewer} viewer
 * @param {Weight} weight
 * @param {AbortSignal} signal stops the reading
 */
export function showTensor(viewer, weight, signal) {
  const { name, kind, node, strides, bytes } = weight;
  const note = (/** @type {string} */ text) => section('Data', h('p', { class: 'muted' }, text));
  const progress = h('progress', { 'aria-label': 'Reading' });
  const data = h('div', {}, weight.data === 'whole' ? progress : note(WITHOUT_DATA[weight.data]));
  if (weight.data === 'whole') {
    dataSections(viewer, name, { signal, onProgress: (fraction) => (progress.value = fraction) }).then(
      (sections) => fill(data, sections),
      ({ message }) => fill(data, note(capitalized(message))),
    );
  }
  return h(
    'div',
    {},
    h('h2', {}, name),
    facts([
      ['Kind', kind.replace(/_/g, ' ')],
      ['Type', code(weight.type)],
      ['Strides', strides && code(`(${strides.join(', ')})`)],
      ['Offset', weight.storage_offset || null],
      ['Device', weight.device],
      ['Size', bytes !== undefined && formatBytes(bytes)],
      ['Tied to', code(weight.shares)],
      ['Node', node !== undefined && link('Show in the graph', () => viewer.goTo({ graph: 0, node }))],
    ]),
    data,
  );
}
