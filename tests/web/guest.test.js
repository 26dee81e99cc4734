// The element as a guest on someone else's page.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import {
  GPT,
  built,
  callLens,
  colours,
  eventually,
  expectSelected,
  expectText,
  inState,
  isDark,
  newPage,
  program,
  selectionRect,
  serveSite,
} from './support.js';

const POLICY =
  "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; worker-src blob:; connect-src 'self'";
const FALLBACK =
  '<svg width="40" height="40" role="img" aria-label="ahead of time"><rect width="40" height="40"/></svg>';
const SPACE = '<div style="height: 3000px"></div>';
const assets = () => ({
  '/docs/fxlens.js': built('fxlens.js'),
  '/docs/element.js': built('element.js'),
  '/docs/mlp.pt2': readFileSync(program('mlp')),
  '/docs/gpt.pt2': readFileSync(GPT),
});

async function visit(
  t,
  body,
  { headers, script = '<script src="fxlens.js"></script>', bodies, ...options } = {},
) {
  const html = `<!doctype html><title>Docs</title>${script}<body>${body}`;
  const site = await serveSite({ ...assets(), ...bodies, '/docs/page.html': html }, headers);
  const page = await newPage(t, options);
  await page.goto(`${site.origin}/docs/page.html`);
  return Object.assign(page, { site });
}

const setAttribute = (page, name, value) =>
  page.locator('fx-lens').evaluate((lens, pair) => lens.setAttribute(...pair), [name, value]);

test('it works under the narrowest policy, in a sub-path, and asks only for its script and model', async (t) => {
  const page = await visit(t, '<fx-lens src="mlp.pt2"></fx-lens>', {
    headers: { 'content-security-policy': POLICY },
  });
  await inState(page, 'ready');
  await callLens(page, 'select', 'linear');
  await page.getByRole('button', { name: 'Side panel' }).click();
  await page.getByRole('tab', { name: 'Node' }).click();
  await expectText(page.getByRole('tabpanel'), /aten\.linear/);
  assert.deepEqual(
    page.site.requests.filter((path) => path !== '/favicon.ico'),
    ['/docs/page.html', '/docs/fxlens.js', '/docs/mlp.pt2'],
  );
});

test('both scripts work from another origin, and together', async (t) => {
  const { origin } = await serveSite(assets(), { 'access-control-allow-origin': '*' });
  const classic = `<script src="${origin}/docs/fxlens.js"></script>`;
  const module = `<script type="module" src="${origin}/docs/element.js"></script>`;
  for (const script of [classic, module, classic + module]) {
    await inState(await visit(t, `<fx-lens src="${origin}/docs/mlp.pt2"></fx-lens>`, { script }), 'ready');
  }
});

test('the module touches no DOM on import', async () => {
  const { FxLensElement } = await import('../../dist/element.js');
  assert.ok(FxLensElement.observedAttributes.includes('src'));
});

test('children show until the graph is ready', async (t) => {
  let onRequest;
  const asked = new Promise((resolve) => (onRequest = resolve));
  const page = await visit(t, `<fx-lens src="slow.pt2">${FALLBACK}</fx-lens>`, {
    bodies: { '/docs/slow.pt2': onRequest },
  });
  const response = await asked;
  assert.ok(await page.getByLabel('ahead of time').isVisible());
  response.end(readFileSync(program('mlp')));
  await inState(page, 'ready');
  assert.ok(await page.getByLabel('ahead of time').isHidden());
});

test('children stay when scripts, WASM or workers are blocked', async (t) => {
  const body = `<fx-lens src="mlp.pt2">${FALLBACK}</fx-lens>`;
  assert.ok(
    await (await visit(t, body, { javaScriptEnabled: false })).getByLabel('ahead of time').isVisible(),
  );
  for (const allowance of [" 'wasm-unsafe-eval'", ' worker-src blob:;']) {
    const page = await visit(t, body, {
      headers: { 'content-security-policy': POLICY.replace(allowance, '') },
    });
    await inState(page, 'error');
    assert.ok(await page.getByLabel('ahead of time').isVisible());
    page.errors = page.errors.filter((error) => !/Content Security Policy/.test(error));
  }
});

test('it loads only when scrolled into view', async (t) => {
  const page = await visit(
    t,
    `<fx-lens id="top" src="mlp.pt2"></fx-lens>${SPACE}<fx-lens id="end" src="gpt.pt2"></fx-lens>`,
  );
  await inState(page, 'ready', '#top');
  assert.ok(!page.site.requests.includes('/docs/gpt.pt2'));
  await page.locator('#end').scrollIntoViewIfNeeded();
  await inState(page, 'ready', '#end');
});

test('the wheel scrolls the page until the element is focused or Ctrl is held', async (t) => {
  const page = await visit(t, `<fx-lens src="gpt.pt2" depth="all"></fx-lens>${SPACE}`);
  await inState(page, 'ready');
  const scrolled = () => page.evaluate(() => scrollY);
  await page.mouse.move(60, 300);
  await page.mouse.wheel(0, 40);
  await eventually(async () => assert.equal(await scrolled(), 40));

  await callLens(page, 'select', 'linear');
  const { width } = await selectionRect(page);
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, 40);
  await page.keyboard.up('Control');
  await eventually(async () => assert.ok((await selectionRect(page)).width < width));

  await page.locator('canvas.graph').evaluate((canvas) => canvas.focus({ preventScroll: true }));
  const { y } = await selectionRect(page);
  await page.mouse.wheel(0, 50);
  await eventually(async () => assert.equal(Math.round(y - (await selectionRect(page)).y), 50));
  assert.equal(await scrolled(), 40);
});

test('a finger scrolls the page until the element is tapped', async (t) => {
  const page = await visit(t, `<fx-lens src="gpt.pt2"></fx-lens>${SPACE}`, { hasTouch: true });
  await inState(page, 'ready');
  const touchAction = () =>
    page.locator('canvas.graph').evaluate((canvas) => getComputedStyle(canvas).touchAction);
  assert.equal(await touchAction(), 'pan-x pan-y');
  await page.touchscreen.tap(40, 200);
  await eventually(async () => assert.equal(await touchAction(), 'none'));
});

test("it leaves the page's URL and keys alone", async (t) => {
  const page = await visit(t, `<fx-lens src="mlp.pt2"></fx-lens>${SPACE}`);
  await inState(page, 'ready');
  await callLens(page, 'select', 'linear');
  await page.keyboard.press('/');
  await page.keyboard.press('End');
  await eventually(async () => assert.ok((await page.evaluate(() => scrollY)) > 2000));
  await expectSelected(page, 'linear');
  assert.equal(page.url(), `${page.site.origin}/docs/page.html`);
});

test('the full-screen button fills the screen', async (t) => {
  const page = await visit(t, '<fx-lens src="mlp.pt2" height="300"></fx-lens>');
  await page.getByRole('button', { name: 'Full screen' }).click();
  await eventually(async () => assert.equal((await page.locator('fx-lens').boundingBox()).height, 800));
});

test("it follows the system, the site's toggle and its own attribute, in rising order", async (t) => {
  const style =
    '<style>[data-scheme=slate] { background: #223 } [data-scheme=day] { background: #fff }</style>';
  const page = await visit(t, `${style}<fx-lens src="mlp.pt2"></fx-lens>`);
  await inState(page, 'ready');
  const expectDark = (dark) => eventually(async () => assert.equal(await isDark(page), dark));
  await expectDark(false);
  await page.emulateMedia({ colorScheme: 'dark' });
  await expectDark(true);
  await page.evaluate(() => (document.body.dataset.scheme = 'day'));
  await expectDark(false);
  await page.emulateMedia({ colorScheme: 'light' });
  await page.evaluate(() => (document.body.dataset.scheme = 'slate'));
  await expectDark(true);
  await page.evaluate(() => (document.documentElement.dataset.theme = 'light'));
  await expectDark(false);
  await page.evaluate(() => document.documentElement.classList.add('dark'));
  await expectDark(true);
  await setAttribute(page, 'theme', 'light');
  await expectDark(false);
});

test('custom properties reach the canvas', async (t) => {
  const style = '--fx-background: rgb(255, 250, 240); --fx-linear-fill: rgb(1, 200, 3)';
  const page = await visit(t, `<fx-lens src="mlp.pt2" style="${style}"></fx-lens>`);
  await inState(page, 'ready');
  const areas = await colours(page);
  assert.equal(Object.keys(areas)[0], '255,250,240');
  assert.ok(areas['1,200,3'] > 5000);
});

test('it reacts to its attributes', async (t) => {
  const page = await visit(t, '<fx-lens src="mlp.pt2"></fx-lens>');
  await inState(page, 'ready');
  const rectOf = async (key) => (await callLens(page, 'select', key)) && selectionRect(page);
  await setAttribute(page, 'direction', 'right');
  const [first, last] = [await rectOf('linear'), await rectOf('linear_1')];
  assert.ok(last.x > first.right);

  await setAttribute(page, 'height', '333');
  assert.equal((await page.locator('fx-lens').boundingBox()).height, 333);
  await setAttribute(page, 'panels', 'model signature');
  await page.getByRole('button', { name: 'Side panel' }).click();
  assert.deepEqual(await page.getByRole('tab').allInnerTexts(), ['Model', 'Signature']);
  await setAttribute(page, 'panels', 'none');
  await page.getByRole('button', { name: 'Side panel' }).waitFor({ state: 'hidden' });

  await setAttribute(page, 'src', 'gpt.pt2');
  await expectText(page.locator('.toolbar'), /gpt\.pt2/);
  await setAttribute(page, 'depth', 'all');
  await expectText(page.getByLabel('Legend'), /Embedding/);
  await setAttribute(page, 'module', 'blocks.0.mlp');
  await eventually(async () => assert.doesNotMatch(await page.getByLabel('Legend').innerText(), /Embedding/));
  await setAttribute(page, 'module', 'nowhere');
  await expectText(page.getByRole('alert'), /module called 'nowhere'/);
});

test('it has methods and events for selection', async (t) => {
  const page = await visit(t, '');
  const log = await page.evaluate(async () => {
    const log = [];
    for (const type of ['fx-ready', 'fx-select', 'fx-error'])
      document.addEventListener(type, ({ detail }) => log.push([type, detail?.key]));
    const lens = document.body.appendChild(document.createElement('fx-lens'));
    await lens.open(await (await fetch('mlp.pt2')).arrayBuffer());
    log.push(
      await lens.select('relu'),
      await lens.select('nowhere'),
      lens.selection.key,
      await lens.select(null),
    );
    await lens.open(new Blob([])).catch(({ code }) => log.push(code));
    return JSON.parse(JSON.stringify(log));
  });
  assert.deepEqual(log, [
    ['fx-ready', null],
    ['fx-select', 'relu'],
    ['fx-select', null],
    true,
    false,
    'relu',
    true,
    ['fx-error', null],
    'unrecognized',
  ]);
});

test('it survives being moved, and being put back after its worker has ended', async (t) => {
  const page = await visit(t, '<fx-lens src="mlp.pt2"></fx-lens><div></div>');
  await callLens(page, 'select', 'relu');
  const lens = await page.locator('fx-lens').elementHandle();
  await lens.evaluate((lens) => lens.nextElementSibling.append(lens));
  await expectSelected(page, 'relu');
  await lens.evaluate((lens) => lens.remove());
  await eventually(() => assert.equal(page.workers().length, 0));
  await lens.evaluate((lens) => document.body.append(lens));
  await inState(page, 'ready');
});

test('20 graphs share one worker, and paint nothing while the page scrolls', async (t) => {
  const page = await visit(t, '<fx-lens src="gpt.pt2" height="300"></fx-lens>'.repeat(20));
  for (let index = 1; index <= 20; index++) {
    await page.locator(`fx-lens:nth-child(${index})`).scrollIntoViewIfNeeded();
    await inState(page, 'ready', `fx-lens:nth-child(${index})`);
  }
  assert.equal(page.workers().length, 1);
  const paints = await page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
    let paints = 0;
    CanvasRenderingContext2D.prototype.fillRect = () => paints++;
    for (; scrollY > 0; scrollBy(0, -300)) await new Promise(requestAnimationFrame);
    return paints;
  });
  assert.equal(paints, 0);
});

test('200 rounds of adding and removing a graph leave memory flat', async (t) => {
  const page = await visit(t, '<fx-lens src="mlp.pt2" height="100"></fx-lens>');
  await inState(page, 'ready');
  const rounds = (count) =>
    page.evaluate(async (count) => {
      for (let round = 0; round < count; round++) {
        const lens = document.body.appendChild(
          Object.assign(document.createElement('fx-lens'), { src: 'gpt.pt2', height: 200 }),
        );
        if (!(await lens.select('linear'))) throw new Error('the graph was not drawn');
        lens.remove();
      }
    }, count);
  const devtools = await page.context().newCDPSession(page);
  const [worker] = page.workers();
  // The core's memory has no name in the worker, but the bridge reads its buffer on every call.
  await worker.evaluate(() => {
    const { get } = Object.getOwnPropertyDescriptor(WebAssembly.Memory.prototype, 'buffer');
    Object.defineProperty(WebAssembly.Memory.prototype, 'buffer', {
      get() {
        return (globalThis.coreBuffer = get.call(this));
      },
    });
  });
  async function measure() {
    for (let pass = 0; pass < 3; pass++) await devtools.send('HeapProfiler.collectGarbage');
    const { nodes, jsEventListeners } = await devtools.send('Memory.getDOMCounters');
    const { usedSize } = await devtools.send('Runtime.getHeapUsage');
    return {
      nodes,
      jsEventListeners,
      usedSize,
      core: await worker.evaluate(() => globalThis.coreBuffer.byteLength),
    };
  }
  await rounds(20);
  const before = await measure();
  await rounds(200);
  const after = await measure();
  t.diagnostic(JSON.stringify({ before, after }));
  // One graph alone takes more than this.
  assert.ok(after.core <= before.core + 256e3);
  assert.ok(after.nodes < before.nodes + 200 && after.jsEventListeners < before.jsEventListeners + 200);
  assert.ok(after.usedSize < before.usedSize + 1e6);
});
