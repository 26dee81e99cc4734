// A browser for each test file, and pages that fail their test if they log an error.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, extname, join } from 'node:path';
import { after } from 'node:test';
import { serveViewer } from '../../cli/viewer-server.js';
import { launchChromium } from '../../tools/chromium.js';
import { fixture, root } from '../support.js';

export const GPT = join(root, 'examples/gpt.pt2');
export const program = (name) => fixture(`export/2.14/${name}.pt2`);
export const built = (name) => readFileSync(join(root, 'dist', name));

const PATIENCE_MS = Number(process.env.FXLENS_PATIENCE_MS ?? 30_000);

let browser;
// A server outlives its test's pages, which may ask for their icon at any moment.
const servers = [];
after(async () => {
  await (await browser)?.close();
  for (const server of servers) server.close().closeAllConnections();
});

/** Runs in the page: keeps with each canvas the texts of its last frame, which begins with `resetTransform`. */
function recordTexts() {
  const { prototype } = CanvasRenderingContext2D;
  const { resetTransform, fillText } = prototype;
  prototype.resetTransform = function () {
    this.canvas.texts = [];
    resetTransform.call(this);
  };
  prototype.fillText = function (...args) {
    this.canvas.texts.push(args[0]);
    fillText.apply(this, args);
  };
}

/** The texts on the canvas, a line each. */
export const drawn = (page) =>
  page.locator('canvas.graph').evaluate((canvas) => canvas.texts?.join('\n') ?? '');

export async function chooseInView(page, field, label) {
  await page.getByRole('button', { name: 'View', exact: true }).click();
  await page.getByRole('dialog', { name: 'View' }).getByLabel(field).selectOption({ label });
  await page.keyboard.press('Escape');
}

/** `page.errors` holds what went wrong in it. A test that expects an error takes it out. */
export async function newPage(t, options = {}) {
  browser ??= launchChromium(['--js-flags=--expose-gc']);
  const settings = { viewport: { width: 1280, height: 800 }, reducedMotion: 'reduce', ...options };
  const context = await (await browser).newContext(settings);
  const page = await context.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  await page.addInitScript(recordTexts);
  page.errors = [];
  page.on('pageerror', (error) => page.errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && page.errors.push(message.text()));
  t.after(async () => {
    await context.close();
    assert.deepEqual(page.errors, []);
  });
  return page;
}

export const inState = (page, state, selector = 'fx-lens') =>
  page.locator(`${selector}[state=${state}]`).waitFor({ state: 'attached' });

/** The viewer's page on these files. With `compare`, the second is compared with the first. */
export async function openViewer(t, paths = [], { compare = false, hash = '', ...options } = {}) {
  const files = [paths].flat().map((path) => ({ name: basename(path), content: path }));
  const served = await serveViewer({ pageFolder: join(root, 'dist/viewer'), files, port: 0 });
  servers.push(served.server);
  const query = served.paths.map((path, index) => [compare && index ? 'compare' : 'src', path]);
  const page = await newPage(t, options);
  await page.goto(`${served.origin}/?${new URLSearchParams(query)}${hash}`);
  await inState(page, files.length > 0 ? 'ready' : 'empty');
  return page;
}

/** A static host without Range. A body may be a function that answers by itself. `site.requests` has the paths. */
export async function serveSite(bodies, headers = {}) {
  const types = {
    '.html': 'text/html',
    '.js': 'text/javascript',
    '.svg': 'image/svg+xml',
    '.css': 'text/css',
  };
  const requests = [];
  const server = createServer(({ url }, response) => {
    const body = bodies[url];
    requests.push(url);
    if (typeof body === 'function') return body(response);
    const status = body !== undefined ? 200 : url === '/favicon.ico' ? 204 : 404;
    response.writeHead(status, {
      'content-type': types[extname(url)] ?? 'application/octet-stream',
      ...headers,
    });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  servers.push(server);
  return { origin: `http://127.0.0.1:${server.address().port}`, requests };
}

/** Calls a method of the element. */
export const callLens = (page, method, ...args) =>
  page.locator('fx-lens').evaluate((lens, [method, args]) => lens[method](...args), [method, args]);

export const selectedKey = (page) => page.locator('fx-lens').evaluate((lens) => lens.selection?.key);

export const selectionRect = (page) =>
  page.locator('fx-lens').evaluate((lens) => lens.getSelectionRect()?.toJSON());

/** Where a node or a group is on screen. It leaves nothing selected. */
export async function locate(page, key) {
  assert.ok(await callLens(page, 'select', key), `there is no ${key}`);
  const rect = await selectionRect(page);
  await callLens(page, 'select', null);
  return { ...rect, middle: [rect.x + rect.width / 2, rect.y + rect.height / 2] };
}

/** Repeats `check` until it no longer throws. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await new Promise((resume) => setTimeout(resume, 25))) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

export const expectText = (locator, pattern) =>
  eventually(async () => assert.match(await locator.innerText(), pattern));

export const expectDrawn = (page, pattern, isDrawn = true) =>
  eventually(async () => assert[isDrawn ? 'match' : 'doesNotMatch'](await drawn(page), pattern));

export const expectSelected = (page, key) =>
  eventually(async () => assert.equal(await selectedKey(page), key));

export const sheet = (page) => page.getByRole('tabpanel');

export async function showTab(page, name) {
  await page.getByRole('tab', { name }).click();
  return sheet(page);
}

/** How many pixels of the canvas have each colour, as `r,g,b`, after the next frame. */
export function colours(page, selector = 'fx-lens') {
  return page.locator(`${selector} canvas.graph`).evaluate(async (canvas) => {
    await new Promise(requestAnimationFrame);
    const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext('2d');
    copy.drawImage(canvas, 0, 0);
    const counts = new Map();
    for (const pixel of new Uint32Array(copy.getImageData(0, 0, canvas.width, canvas.height).data.buffer)) {
      counts.set(pixel, (counts.get(pixel) ?? 0) + 1);
    }
    const named = [...counts].map(([pixel, count]) => [
      [pixel & 255, (pixel >> 8) & 255, (pixel >> 16) & 255].join(),
      count,
    ]);
    return Object.fromEntries(named.sort((a, b) => b[1] - a[1]));
  });
}

export const isDark = async (page, selector) => parseInt(Object.keys(await colours(page, selector))[0]) < 128;

/** The bytes and the name of what `action` downloads. */
export async function downloaded(page, action) {
  const [download] = await Promise.all([page.waitForEvent('download'), action()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}
