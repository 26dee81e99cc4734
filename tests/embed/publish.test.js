// `convert IN OUT.html`, `diff` to HTML and `embed`.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { gunzipSync, gzipSync } from 'node:zlib';
import { fxlens as attempt, corpus, filesIn, fixture, needsCorpus } from '../support.js';
import { programText } from '../zip.js';
import { example, folderWith, fxlens, host, seeGraph, visit, writeFiles } from './support.js';

const mlp = fixture('export/2.14/mlp.pt2');
const fileUrl = (...parts) => pathToFileURL(join(...parts)).href;

/** Every file inside a page, as text. */
function inlinedIn(path) {
  const urls = [...readFileSync(path, 'utf8').matchAll(/"data:([\w/+]+);base64,([^"]*)"/g)];
  const unpack = ([, type, data]) =>
    (type.endsWith('gzip') ? gunzipSync : String)(Buffer.from(data, 'base64'));
  return urls.map(unpack).join('\n');
}

test('one HTML file works from file:// and offline, and asks for nothing else', async (t) => {
  const folder = folderWith(t);
  fxlens(folder, 'convert', example, 'gpt.html');
  const { page, requests, errors } = await visit(t, fileUrl(folder, 'gpt.html'), { offline: true });
  await seeGraph(page.locator('fx-lens'));
  assert.equal(await page.evaluate(() => document.querySelector('fx-lens').select('gelu')), true);
  assert.equal(await page.title(), 'gpt.pt2');
  assert.deepEqual([requests, errors], [[fileUrl(folder, 'gpt.html')], []]);
});

test('without scripts the HTML file shows the picture', async (t) => {
  const folder = folderWith(t);
  fxlens(folder, 'convert', example, 'gpt.html');
  const { page } = await visit(t, fileUrl(folder, 'gpt.html'), { javaScriptEnabled: false });
  assert.ok((await page.locator('img').boundingBox()).height > 200);
});

test('the HTML file works inside srcdoc, as a notebook shows it', async (t) => {
  const folder = folderWith(t);
  const html = fxlens(folder, 'convert', example, '-', '--to', 'html');
  const escaped = html.replaceAll('&', '&amp;').replaceAll('"', '&quot;');
  writeFiles(folder, { 'index.html': `<iframe width="900" height="600" srcdoc="${escaped}"></iframe>` });
  const { page, errors } = await visit(t, await host(t, folder));
  const element = page.frameLocator('iframe').locator('fx-lens');
  await seeGraph(element);
  assert.equal(await element.evaluate((lens) => lens.select('gelu')), true);
  await page.waitForTimeout(600);
  assert.deepEqual(errors, []);
});

test('diff writes an HTML file of the change', async (t) => {
  const folder = folderWith(t, { 'new.json': programText(mlp).replace('aten.relu.', 'aten.tanh.') });
  assert.equal(attempt(['diff', mlp, 'new.json', '-o', 'change.html'], { cwd: folder }).status, 1);
  assert.match(inlinedIn(join(folder, 'change.html')), /aten\.relu\.[^]*aten\.tanh\./);
  const { page, errors } = await visit(t, fileUrl(folder, 'change.html'));
  await seeGraph(page.locator('fx-lens'));
  assert.equal(await page.title(), 'mlp.pt2 → new.json');
  assert.deepEqual(errors, []);
});

test('stack traces are published only when asked for', (t) => {
  const folder = folderWith(t);
  for (const flags of [[], ['--stack-traces']]) {
    fxlens(folder, 'convert', example, 'gpt.html', ...flags);
    fxlens(folder, 'embed', example, '--out-dir', '.', ...flags);
    const payload = String(gunzipSync(readFileSync(join(folder, 'gpt.json.gz'))));
    for (const published of [inlinedIn(join(folder, 'gpt.html')), payload]) {
      assert.match(published, /blocks\.3\.mlp/);
      assert.equal(published.includes('examples/gpt.py'), flags.length > 0);
    }
  }
});

test('a hostile file name or caption stays text', async (t) => {
  const name = `"'><img src=x onerror=alert(1)> #?%{{a}}&amp;.pt2`;
  const caption = '</title></script><script>alert(2)</script>';
  const folder = folderWith(t, { [name]: readFileSync(mlp) });
  fxlens(folder, 'convert', name, 'page.html');
  writeFiles(folder, { 'index.html': fxlens(folder, 'embed', name, '--out-dir', '.', '--caption', caption) });
  const url = await host(t, folder);
  for (const [path, label] of [
    ['page.html', name],
    ['', caption],
  ]) {
    const { page, errors } = await visit(t, url + path);
    await seeGraph(page.locator('fx-lens'));
    assert.equal(await page.locator('fx-lens').getAttribute('label'), label);
    assert.deepEqual(await page.evaluate(() => [document.images.length, document.scripts.length]), [1, 1]);
    assert.deepEqual(errors, []);
  }
});

test('an embed runs under the documented policy, and downloads at most 170 KB beside the model', async (t) => {
  const folder = folderWith(t);
  writeFiles(folder, { 'index.html': fxlens(folder, 'embed', example, '--out-dir', 'a/b', '--url', 'a/b') });
  const manual = readFileSync(new URL('../../docs/embedding.md', import.meta.url), 'utf8');
  const headers = { 'content-security-policy': /^default-src.*/m.exec(manual)[0] };
  const url = await host(t, folder, { headers });
  const { page, requests, errors } = await visit(t, url);
  await seeGraph(page.locator('fx-lens'));
  assert.deepEqual(errors, []);
  const ours = requests.map((request) => request.replace(url, '')).filter((path) => !/^$|gpt\./.test(path));
  assert.deepEqual(ours, ['a/b/fxlens.js']);
  const size = gzipSync(readFileSync(join(folder, ours[0]))).length;
  t.diagnostic(`fxlens.js is ${size} bytes gzipped`);
  assert.ok(size <= 170_000, `${size} bytes`);
});

test("llama_32_dynamic's payload is under 100 KB", needsCorpus, (t) => {
  const folder = folderWith(t);
  fxlens(folder, 'embed', corpus('models/llama_32_dynamic.pt2'), '--out-dir', '.');
  const { size } = statSync(join(folder, 'llama_32_dynamic.json.gz'));
  t.diagnostic(`${size} bytes`);
  assert.ok(size < 100_000, `${size} bytes`);
});

test('FX graphs can be embedded beside a .pt2, without their paths', async (t) => {
  const folder = folderWith(t);
  const texts = ['2.14/control.readable.txt', 'entangle/today.log'].map((name) => fixture(`fx-text/${name}`));
  fxlens(folder, 'convert', example, 'gpt.pkl');
  const inputs = [...texts, 'gpt.pkl', mlp];
  const snippets = inputs.map((path, i) =>
    fxlens(folder, 'embed', path, '--out-dir', '.', '--name', `g${i}`),
  );
  for (const payload of filesIn(folder, '.gz'))
    assert.doesNotMatch(String(gunzipSync(readFileSync(payload))), /\.py\b/);
  writeFiles(folder, { 'index.html': snippets.join('') });
  const { page, errors } = await visit(t, await host(t, folder));
  for (const i of inputs.keys()) await seeGraph(page.locator('fx-lens').nth(i));
  assert.deepEqual(errors, []);

  fxlens(folder, 'convert', 'gpt.pkl', 'gpt.html');
  await page.goto(fileUrl(folder, 'gpt.html'));
  await seeGraph(page.locator('fx-lens'));
});

test('embed writes nothing when it fails, and never over its input', (t) => {
  const original = gzipSync(programText(example));
  const folder = folderWith(t, { 'gpt.json.gz': original, 'bad.pt2': 'no' });
  const failures = [
    [['gpt.json.gz'], /--out-dir is missing/],
    [['gpt.json.gz', '--out-dir', '.'], /overwrite the input/],
    [['gpt.json.gz', '--out-dir', 'out', '--name', '../x'], /--name/],
    [['gpt.json.gz', '--out-dir', 'out', '--module', 'nowhere'], /gpt\.json\.gz: .*nowhere/],
    [['gpt.json.gz', '--out-dir', 'out', '--compare', 'bad.pt2'], /^fxlens: bad\.pt2: /],
    [['gpt.json.gz', '--out-dir', 'bad.pt2/out'], /bad\.pt2\/out: not a directory/],
  ];
  for (const [args, message] of failures) {
    const { status, stderr } = attempt(['embed', ...args], { cwd: folder });
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
  assert.ok(!existsSync(join(folder, 'out')));
  assert.deepEqual(readdirSync(folder).sort(), ['bad.pt2', 'gpt.json.gz']);
  assert.deepEqual(readFileSync(join(folder, 'gpt.json.gz')), original);
});
