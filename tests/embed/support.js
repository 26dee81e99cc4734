// Scratch folders, a static host and a browser, for tests of published graphs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, extname, join } from 'node:path';
import { after } from 'node:test';
import { launchChromium } from '../../tools/chromium.js';
import { root, run } from '../../tools/system.js';
import { cliPath, scratchFolder } from '../support.js';

export const example = join(root, 'examples/gpt.pt2');

const MEDIA_TYPES = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

/** A folder with these files, removed when the test ends. */
export function folderWith(t, files = {}) {
  const folder = scratchFolder(t);
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** Runs a program that must succeed, and returns what it prints. */
export const output = (cwd, program, ...args) => run(program, args, { cwd, stdio: 'pipe' });
export const fxlens = (cwd, ...args) => output(cwd, process.execPath, cliPath, ...args);

/** Serves a folder as the plainest static host does, under a sub-path. Returns its URL. */
export async function host(t, folder, { base = '/project/', headers = {} } = {}) {
  const server = createServer((request, response) => {
    const path = decodeURIComponent(new URL(request.url, 'http://host').pathname).replace(
      /\/$/,
      '/index.html',
    );
    try {
      assert.ok(path.startsWith(base));
      const body = readFileSync(join(folder, path.slice(base.length)));
      response.writeHead(200, {
        'content-type': MEDIA_TYPES[extname(path)] ?? 'application/gzip',
        ...headers,
      });
      response.end(body);
    } catch {
      response.writeHead(path === '/favicon.ico' ? 204 : 404).end();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}${base}`;
}

let browser;
after(async () => (await browser)?.close());

/** Opens a page, and gathers the URLs it asks for and its errors. Only this machine can be reached. */
export async function visit(t, url, options = {}) {
  browser ??= launchChromium(['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']);
  const context = await (await browser).newContext({ viewport: { width: 1200, height: 900 }, ...options });
  t.after(() => context.close());
  const requests = [];
  const errors = [];
  context.on('request', (request) => /^(blob|data):/.test(request.url()) || requests.push(request.url()));
  const page = await context.newPage();
  page.on('pageerror', (error) => errors.push(error.message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  return { page, requests, errors };
}

/** Scrolls to the element, and waits until its canvas holds a drawing. */
export async function seeGraph(element) {
  await element.scrollIntoViewIfNeeded();
  const state = await element.evaluate(async (lens) => {
    const deadline = Date.now() + 30_000;
    while (!['ready', 'error'].includes(lens.getAttribute('state')) && Date.now() < deadline) {
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
    return (
      lens.getAttribute('state') === 'ready' ||
      `${lens.getAttribute('state')}: ${lens.shadowRoot?.textContent}`
    );
  });
  assert.equal(state, true);
  const colours = await element.evaluate((lens) => {
    const canvas = lens.shadowRoot.querySelector('canvas');
    const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
    return new Set(new Uint32Array(data.buffer)).size;
  });
  assert.ok(colours > 50, `the canvas has ${colours} colours`);
}
