// The viewer's actions in Chromium on generated graphs of 15,000 and 150,000 nodes, each until its frame is shown.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { seededRandom } from '../tests/support.js';
import { shapes } from '../tests/view/graphs.js';
import { launchChromium } from '../tools/chromium.js';
import { choose, openAll, withPage } from './browser.js';
import { LARGE, LIMIT, SMALL } from './generated.js';
import { compare } from './support.js';

const RUNS = 3;

/** Runs in the page. `last` is the node before the output, which in the wide shape reads every other. */
async function timeActions(last) {
  const lens = document.querySelector('fx-lens');
  const find = (selector, text = '') =>
    [...lens.shadowRoot.querySelectorAll(selector)].find(({ textContent }) => textContent.includes(text));
  const PANEL = '[role=tabpanel]:not([hidden])';
  /** Acts, and waits until the element has new content. */
  const changing = (selector, action) => async () => {
    const content = () => find(selector)?.firstElementChild;
    const before = content();
    action();
    while (!content() || content() === before || content().textContent === 'Reading…')
      await globalThis.nextFrame();
  };
  const input = find('[role=combobox]');
  const toCanvas = (event) => find('canvas.graph').dispatchEvent(event);
  const actions = {
    'select the input': changing(PANEL, () => lens.select('x')),
    'select the last node': changing(PANEL, () => lens.select(last)),
    trace: changing('.legend', () => find('button', 'Upstream').click()),
    'select a node': changing(PANEL, () => lens.select('v1000')),
    'select its group': changing(PANEL, () =>
      toCanvas(new KeyboardEvent('keydown', { key: 'Backspace', bubbles: true })),
    ),
    toggle: () => lens.toggle(lens.selection.key),
    pan: () => toCanvas(new WheelEvent('wheel', { deltaY: 90 })),
    search: changing('[role=listbox]', () =>
      Object.assign(input, { value: 'v1' }).dispatchEvent(new Event('input')),
    ),
    'zoom to fit': () => lens.fit(),
    'the tab Code': changing(PANEL, () => find('[role=tab]', 'Code').click()),
    'the tab Stats': changing(PANEL, () => find('[role=tab]', 'Stats').click()),
  };
  find('[role=tab]', 'Node').click();
  await globalThis.nextFrame();
  const times = {};
  for (const [name, action] of Object.entries(actions)) {
    const start = performance.now();
    await Promise.race([
      action(),
      new Promise((_, reject) => setTimeout(reject, 20_000, `${name} did not end`)),
    ]);
    await globalThis.nextFrame();
    times[name] = performance.now() - start;
    await new Promise((resume) => setTimeout(resume, 600));
  }
  return times;
}

async function bestTimes(browser, path, program) {
  writeFileSync(path, JSON.stringify(program));
  const best = {};
  for (let run = 0; run < RUNS; run++) {
    const times = await withPage(browser, path, async (page) => ({
      'first picture': await choose(page, path),
      'open all': await openAll(page),
      ...(await page.evaluate(timeActions, program.graph_module.graph.nodes.at(-1).name)),
    }));
    for (const [name, time] of Object.entries(times)) best[name] = Math.min(best[name] ?? Infinity, time);
  }
  return best;
}

const [browser, folder] = [await launchChromium(), mkdtempSync(join(tmpdir(), 'fxlens-'))];
try {
  for (const shape of ['deep', 'wide', 'fan-out']) {
    const timesAt = (count) =>
      bestTimes(browser, join(folder, 'graph.json'), shapes[shape](count, seededRandom(1)));
    const [small, large] = [await timesAt(SMALL), await timesAt(LARGE)];
    for (const name of Object.keys(large))
      compare(`${shape}, ${name}`, large[name], 'a tenth of the graph', small[name], { atMost: LIMIT });
  }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
