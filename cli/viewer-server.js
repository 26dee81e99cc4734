// Serves the viewer's page and the files it was given, and nothing else, on loopback.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';

/** @typedef {{type: string, content: string | Uint8Array}} Resource `content` is a path, or the bytes */

/** @type {Record<string, string>} */
const PAGE_TYPES = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
  '.svg': 'image/svg+xml',
};

const HEADERS = {
  'accept-ranges': 'bytes',
  'cache-control': 'no-store',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

// Any port, since an SSH tunnel may change it. Another name means that a site has rebound its DNS to us.
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/i;

/**
 * @param {string | undefined} header
 * @param {number} size
 * @returns {{start: number, end: number} | null} null for the whole, which also answers several ranges
 */
function parseRange(header, size) {
  const [, first, last] = /^bytes=(\d*)-(\d*)$/.exec(header ?? '') ?? [];
  if (first) return { start: Number(first), end: last ? Math.min(Number(last) + 1, size) : size };
  return last ? { start: Math.max(0, size - Number(last)), end: size } : null;
}

/**
 * @param {import('node:http').IncomingMessage} request
 * @param {import('node:http').ServerResponse} response
 * @param {Resource} resource
 */
async function send(request, response, { type, content }) {
  const file = typeof content === 'string' ? await open(content) : undefined;
  try {
    const size = file ? (await file.stat()).size : content.length;
    const range = parseRange(request.headers.range, size);
    const { start, end } = range ?? { start: 0, end: size };
    if (range && start >= end) {
      response.writeHead(416, { 'content-range': `bytes */${size}` }).end();
      return;
    }
    if (range) response.setHeader('content-range', `bytes ${start}-${end - 1}/${size}`);
    response.writeHead(range ? 206 : 200, { 'content-type': type, 'content-length': end - start });
    if (request.method === 'HEAD' || start === end) response.end();
    else if (!file) response.end(content.slice(start, end));
    else await pipeline(file.createReadStream({ start, end: end - 1, highWaterMark: 1 << 20 }), response);
  } finally {
    await file?.close();
  }
}

/**
 * @param {object} settings
 * @param {string} settings.pageFolder the built viewer
 * @param {{name: string, content: string | Uint8Array}[]} settings.files
 * @param {number} settings.port 0 takes any free one
 * @returns {Promise<{server: import('node:http').Server, origin: string, paths: string[]}>} a path per file
 */
export async function serveViewer({ pageFolder, files, port }) {
  /** @type {Map<string, Resource>} */
  const resources = new Map();
  for (const name of readdirSync(pageFolder)) {
    const resource = { type: PAGE_TYPES[extname(name)], content: join(pageFolder, name) };
    resources.set(name === 'index.html' ? '/' : `/${name}`, resource);
  }
  const paths = files.map(({ name, content }) => {
    // Other users of this machine can reach loopback, but cannot guess the folder.
    const path = `${randomBytes(9).toString('base64url')}/${encodeURIComponent(name)}`;
    resources.set(`/${path}`, { type: 'application/octet-stream', content });
    return path;
  });

  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(HEADERS)) response.setHeader(name, value);
    const refuse = (/** @type {number} */ status, /** @type {string} */ reason) =>
      response.writeHead(status, { 'content-type': 'text/plain' }).end(`${reason}\n`);
    const resource = resources.get(String(request.url).split('?')[0]);
    if (!LOOPBACK_HOST.test(request.headers.host ?? '')) refuse(403, 'Only localhost is served.');
    else if (request.method !== 'GET' && request.method !== 'HEAD') refuse(405, 'Only GET is served.');
    else if (!resource) refuse(404, 'Not found.');
    else
      send(request, response, resource).catch(() =>
        response.headersSent ? response.destroy() : refuse(404, 'The file can no longer be read.'),
      );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = /** @type {import('node:net').AddressInfo} */ (server.address());
  return { server, origin: `http://127.0.0.1:${address.port}`, paths };
}
