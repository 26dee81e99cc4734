import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { test } from 'node:test';
import { cliPath, fixture, fxlens } from '../support.js';

const MLP = fixture('export/2.14/mlp.pt2');
const OLD_MLP = fixture('export/2.6/mlp.pt2');

async function view(t, args, input) {
  const child = spawn(process.execPath, [cliPath, 'view', '--no-open', ...args], {
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  t.after(() => child.kill());
  child.stdin.end(input);
  const url = new URL(String(await once(child.stdout, 'data')).trim());
  return { url, file: (name = 'src') => new URL(url.searchParams.get(name), url) };
}

const bytesOf = async (response) => Buffer.from(await response.arrayBuffer());

/** `fetch` would tidy the path and refuse the header. */
async function statusOf({ hostname, port }, path, headers) {
  const [response] = await once(get({ hostname, port, path, headers }), 'response');
  response.resume();
  return response.statusCode;
}

test('view prints a loopback URL that serves the page and the file', async (t) => {
  const { url, file } = await view(t, [MLP]);
  assert.equal(url.hostname, '127.0.0.1');
  assert.match(await (await fetch(url)).text(), /<fx-lens/);
  assert.deepEqual(await bytesOf(await fetch(file())), readFileSync(MLP));
});

test('ranges are served as asked', async (t) => {
  const { file } = await view(t, [MLP]);
  const whole = readFileSync(MLP);
  const cases = { '10-19': [10, 20], '-7': [whole.length - 7], '100-': [100], '5-99999999': [5] };
  for (const [range, [start, end = whole.length]] of Object.entries(cases)) {
    const response = await fetch(file(), { headers: { range: `bytes=${range}` } });
    assert.equal(response.status, 206);
    assert.equal(response.headers.get('content-range'), `bytes ${start}-${end - 1}/${whole.length}`);
    assert.deepEqual(await bytesOf(response), whole.subarray(start, end));
  }
  assert.equal((await fetch(file(), { headers: { range: `bytes=${whole.length}-` } })).status, 416);
  assert.equal((await fetch(file(), { method: 'HEAD' })).headers.get('content-length'), `${whole.length}`);
});

test('nothing else is served, and nothing under another host name', async (t) => {
  const { url, file } = await view(t, [MLP]);
  const { pathname } = file();
  for (const path of ['/mlp.pt2', '/../cli.cjs', MLP, pathname.replace('mlp', 'while_loop')]) {
    assert.equal(await statusOf(url, path), 404, path);
  }
  assert.equal(await statusOf(url, pathname, { host: 'localhost:1234' }), 200);
  assert.equal(await statusOf(url, pathname, { host: `site.test:${url.port}` }), 403);
  assert.equal(await statusOf(url, pathname, { host: 'localhost.site.test' }), 403);
  assert.equal((await fetch(file(), { method: 'POST' })).status, 405);
});

test('two files are compared, unless they are to have a switcher', async (t) => {
  const compared = await view(t, [OLD_MLP, MLP]);
  assert.deepEqual(await bytesOf(await fetch(compared.file('src'))), readFileSync(OLD_MLP));
  assert.deepEqual(await bytesOf(await fetch(compared.file('compare'))), readFileSync(MLP));
  assert.match(decodeURIComponent(compared.file().pathname), /2\.6.mlp\.pt2$/);
  const { url } = await view(t, [OLD_MLP, MLP, '--no-diff']);
  assert.deepEqual([...url.searchParams.keys()], ['src', 'src']);
});

test('standard input is served', async (t) => {
  const { file } = await view(t, ['-'], readFileSync(MLP));
  assert.deepEqual(await bytesOf(await fetch(file())), readFileSync(MLP));
});

test('a bad file or port ends with status 2 and one message', async (t) => {
  const { url } = await view(t, []);
  const cases = [
    [['missing.pt2'], /missing\.pt2: /],
    [[fixture('export/generate.py')], /generate\.py: /],
    [['--port', 'http'], /'http' is no port/],
    [['--port', url.port], /is in use/],
  ];
  for (const [args, message] of cases) {
    const { status, stderr } = fxlens(['view', '--no-open', ...args], { timeout: 20_000 });
    assert.equal(status, 2);
    assert.match(stderr, message);
    assert.equal(stderr.trimEnd().split('\n').length, 1);
  }
});
