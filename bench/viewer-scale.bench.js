// The viewer's actions in Chromium, each until its frame is shown, on generated graphs of two sizes and on exported
// models.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withModel } from '../tests/support.js';
import { launchChromium } from '../tools/chromium.js';
import { choose, openAll, untilShown, withPage } from './browser.js';
import { printCosts } from './growth.js';

const RUNS = 3;

/** Runs in the page. An action that the model does not offer has no time. */
async function timeActions({ input, middle, last }) {
  const lens = document.querySelector('fx-lens');
  const find = (selector, text = '') =>
    [...lens.shadowRoot.querySelectorAll(selector)].find(({ textContent }) => textContent.includes(text));
  const PANEL = '[role=tabpanel]:not([hidden])';
  /** Acts, and waits until the element has new content. */
  const changing = (selector, action) => async () => {
    const content = () => find(selector)?.firstElementChild;
    const before = content();
    if (action() === false) return false;
    while (!content() || content() === before || content().textContent === 'Reading…')
      await globalThis.nextFrame();
  };
  const enter = (field, value, event) =>
    Boolean(field) && Object.assign(field, { value }).dispatchEvent(new Event(event));
  const click = (selector, text) => Boolean(find(selector, text)) && find(selector, text).click();
  const toCanvas = (event) => find('canvas.graph').dispatchEvent(event);
  const tab = (name) => [`the tab ${name}`, changing(PANEL, () => click('[role=tab]', name))];
  const setting = (name, value) =>
    changing('.legend', () => {
      click('[aria-label=View][aria-haspopup]');
      enter(find(':popover-open .field', name).lastChild, value, 'change');
      find(':popover-open').hidePopover();
    });
  const actions = {
    'select the input': changing(PANEL, () => lens.select(input)),
    'select the last node': changing(PANEL, () => lens.select(last)),
    trace: changing('.legend', () => click('button', 'Upstream')),
    isolate: changing('.legend', () => click('button', 'Isolate')),
    'end the isolation': changing('.legend', () => click('button', 'Show everything')),
    'select a node': changing(PANEL, () => lens.select(middle)),
    'select its group': changing(
      PANEL,
      () =>
        !find('.crumbs').hidden &&
        toCanvas(new KeyboardEvent('keydown', { key: 'Backspace', bubbles: true })),
    ),
    toggle: () => lens.toggle(lens.selection.key),
    pan: () => toCanvas(new WheelEvent('wheel', { deltaY: 90 })),
    search: changing('[role=listbox]', () => enter(find('[role=combobox]'), middle.slice(0, 2), 'input')),
    'zoom to fit': () => lens.fit(),
    colour: setting('Colour by', 'activations'),
    direction: setting('Direction', 'right'),
    ...Object.fromEntries(['Code', 'Stats', 'Model', 'Tensors'].map(tab)),
    'filter the tensors': changing(`${PANEL} .table`, () => enter(find(`${PANEL} input`), 'w', 'input')),
    'sort the tensors': changing(`${PANEL} .table`, () => click(`${PANEL} th button`, 'Name')),
    'show a tensor': changing(`${PANEL} .numbers`, () => click(`${PANEL} td button`)),
  };
  click('[role=tab]', 'Node');
  await globalThis.nextFrame();
  const times = {};
  for (const [name, action] of Object.entries(actions)) {
    const start = performance.now();
    const isOffered = await Promise.race([
      action(),
      new Promise((_, reject) => setTimeout(reject, 30_000, `${name} did not end`)),
    ]);
    await globalThis.nextFrame();
    times[name] = isOffered === false ? NaN : performance.now() - start;
    await new Promise((resume) => setTimeout(resume, 400));
  }
  return times;
}

/** The last node makes the first output. In the wide shape it reads every other. */
async function namesIn(model) {
  const { inputs, outputs } = model.signature();
  const nameOf = async (node) => (await model.report('node', { node })).name;
  return {
    input: inputs.find(({ kind }) => kind === 'user_input').name,
    middle: await nameOf((inputs.length + outputs[0].node) >> 1),
    last: await nameOf(outputs[0].node),
  };
}

async function timeSaving(page, format) {
  await page.getByRole('button', { name: 'Export' }).click();
  await page.getByRole('dialog', { name: 'Export' }).getByText(format, { exact: true }).click();
  const saved = page.waitForEvent('download');
  const start = performance.now();
  await page.keyboard.press('Enter');
  await saved;
  return performance.now() - start;
}

async function timeCanonicalizing(page) {
  await page.getByRole('button', { name: 'Export' }).click();
  return untilShown(page, () => page.getByLabel('Canonicalize').evaluate((box) => box.click()));
}

async function timeComparing(page, path) {
  await page.getByRole('button', { name: 'View', exact: true }).click();
  const chooser = page.waitForEvent('filechooser');
  await page.getByText('Compare with a file').click();
  return untilShown(page, async () => (await chooser).setFiles(path));
}

const [browser, folder] = [await launchChromium(), mkdtempSync(join(tmpdir(), 'fxlens-'))];
const [graph, changed] = ['graph', 'changed'].map((name) => join(folder, name));

async function bestTimes(files) {
  files.forEach((bytes, at) => writeFileSync([graph, changed][at], bytes));
  const [names, best] = [await withModel(graph, namesIn), {}];
  for (let run = 0; run < RUNS; run++) {
    const times = await withPage(browser, graph, async (page) => ({
      'first picture': await choose(page, graph),
      'open all': await openAll(page),
      ...(await page.evaluate(timeActions, names)),
      'save as pt2': await timeSaving(page, 'pt2'),
      compare: await timeComparing(page, changed),
      'canonicalize both': await timeCanonicalizing(page),
    }));
    for (const [name, time] of Object.entries(times)) best[name] = Math.min(best[name] ?? Infinity, time);
  }
  return best;
}

try {
  await printCosts(async (...inputs) => {
    const rows = {};
    for (const files of inputs)
      for (const [name, time] of Object.entries(await bestTimes(files))) (rows[name] ??= []).push({ time });
    return rows;
  });
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
