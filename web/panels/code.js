// The program as Python. Only the lines near the screen are elements, so its length does not matter.
import { fill, h, styled } from '../dom.js';
import { plural } from '../format.js';
import { button } from './parts.js';

const LINE_HEIGHT = 20;
const SPARE_LINES = 40;
const LONGEST_COLOURED = 2000;
const TOKEN =
  /(?<comment>#.*)|(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(?<keyword>\b(?:class|def|return|None|True|False)\b)|(?<call>\b[A-Za-z_][\w.]*(?=\())|[\w.]+|[^]/g;

/** @param {string} line */
function coloured(line) {
  if (line.length > LONGEST_COLOURED) return [line];
  return [...line.matchAll(TOKEN)].map(({ 0: text, groups = {} }) => {
    const kind = Object.keys(groups).find((name) => groups[name]);
    return kind ? h('span', { class: kind }, text) : text;
  });
}

/** @type {import('./side-panel.js').Tab} */
export async function codeTab(viewer, sheet) {
  /** @type {{text: string, graphs: number[], nodes: number[]}} */
  const { text, graphs, nodes } = await viewer.model.report('code', { program: viewer.program });
  const lines = text.trimEnd().split('\n');
  const isStatement = (/** @type {number} */ line) => nodes[line] >= 0 && !/^\s*#/.test(lines[line]);
  /** @type {(a: number, b: number) => boolean} */
  const isSame = (a, b) => nodes[a] === nodes[b] && graphs[a] === graphs[b];
  const page = h('div');
  const scroller = h(
    'div',
    { class: 'rows code', tabindex: 0, role: 'group', 'aria-label': 'Python code' },
    page,
  );
  let current = -1;
  let rendered = '';

  const goTo = (/** @type {number} */ line) =>
    nodes[line] >= 0 && viewer.goTo({ graph: graphs[line], node: nodes[line] });
  const render = () => {
    const block = Math.floor(scroller.scrollTop / LINE_HEIGHT / SPARE_LINES);
    const first = Math.max(0, (block - 1) * SPARE_LINES);
    const shown = lines.slice(first, first + Math.ceil(screen.height / LINE_HEIGHT) + 3 * SPARE_LINES);
    if (rendered === `${first} ${current}`) return;
    rendered = `${first} ${current}`;
    styled(page, {
      'padding-top': `${first * LINE_HEIGHT}px`,
      height: `${(lines.length - first + 1) * LINE_HEIGHT}px`,
    });
    const row = (/** @type {string} */ line, /** @type {number} */ at) => {
      const attributes = {
        class: 'line',
        'data-node': nodes[at] >= 0,
        'aria-current': at === current && 'true',
      };
      // Half the indentation leaves more room for the code.
      return h(
        'div',
        { ...attributes, click: () => getSelection()?.type !== 'Range' && goTo(at) },
        coloured(line.replace(/^( +)\1/, '$1')),
      );
    };
    fill(
      page,
      shown.map((line, index) => row(line, first + index)),
    );
    page.normalize();
  };
  scroller.onscroll = render;
  scroller.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    let line = current + step;
    while (line in lines && (!isStatement(line) || isSame(line, current))) line += step;
    goTo(line);
  };
  sheet.classList.add('wide');
  const copy = button('Copy', () => viewer.attempt(navigator.clipboard.writeText(text)));
  fill(
    sheet,
    h('div', { class: 'bar spread' }, plural(lines.length, 'line'), isSecureContext && copy),
    scroller,
  );
  render();

  return () => {
    const { selection } = viewer.picture;
    const at = viewer.loaded?.other ? selection?.after : selection;
    /** @type {number[]} */
    const own = [];
    for (let line = -1; at && (line = nodes.indexOf(at.node ?? NaN, line + 1)) >= 0;)
      if (graphs[line] === at.graph && isStatement(line)) own.push(line);
    // A call may follow lines that fetch its arguments.
    current = own.find((line) => lines[line].includes('(')) ?? own[0] ?? -1;
    const top = current * LINE_HEIGHT - scroller.scrollTop;
    if (current >= 0 && (top < 0 || top > scroller.clientHeight - LINE_HEIGHT)) {
      scroller.scrollTop += top - scroller.clientHeight / 3;
    }
    render();
  };
}
