// Files in and out of the viewer.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { test } from 'node:test';
import { corpus, exportText, filesIn, fixture, needsCorpus, withModel } from '../support.js';
import { programText } from '../zip.js';
import {
  GPT,
  built,
  callLens,
  downloaded,
  drawn,
  eventually,
  expectDrawn,
  expectText,
  inState,
  newPage,
  openViewer,
  program,
  serveSite,
  sheet,
  showTab,
} from './support.js';

const MLP = program('mlp');
const pick = (page, files) => page.getByLabel('Graph files').setInputFiles(files);
const fileOf = (name, contents) => ({
  name,
  mimeType: 'application/octet-stream',
  buffer: Buffer.from(contents),
});

test('a file can be picked, dropped or pasted', async (t) => {
  const page = await openViewer(t);
  await pick(page, MLP);
  await expectDrawn(page, /relu/i);

  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], 'dropped'));
      return transfer;
    },
    [...readFileSync(program('conv_batchnorm'))],
  );
  await page.locator('canvas.graph').dispatchEvent('drop', { dataTransfer });
  await expectDrawn(page, /conv2d/i);

  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  const text = readFileSync(fixture('fx-text/2.14/attention.readable.txt'), 'utf8');
  await page.evaluate((text) => navigator.clipboard.writeText(text), `My graph:\r\n\r\n${text}`);
  await page.keyboard.press('Control+V');
  await expectText(page.locator('.toolbar'), /pasted text/);
  await inState(page, 'ready');
  await expectText(await showTab(page, 'Model'), /FX graph as text/);
});

test('several files, and the graphs of one, have switchers that the URL remembers', async (t) => {
  const log = fixture('fx-text/2.14/compile.log');
  const page = await openViewer(t, [MLP, log]);
  await page.getByLabel('File', { exact: true }).selectOption('compile.log');
  await page.getByLabel('Program').selectOption({ index: 2 });
  await eventually(() => assert.match(page.url(), /file=compile\.log&program=/));
  await page.reload();
  await inState(page, 'ready');
  assert.equal(await page.getByLabel('Program').inputValue(), '2');
  const operators = await withModel(log, (model) => Object.keys(model.info().graphs[2].operators));
  const listed = await showTab(page, 'Model');
  await eventually(async () => assert.ok((await listed.innerText()).includes(operators[0])));
});

test('tensor logs collapse on request', async (t) => {
  const page = await openViewer(t, fixture('fx-text/entangle/today.log'));
  await expectDrawn(page, /auto_functionalized/);
  await page.getByRole('button', { name: 'View', exact: true }).click();
  await page.getByLabel('Collapse tensor logs').click();
  await eventually(async () => {
    await inState(page, 'ready');
    assert.doesNotMatch(await drawn(page), /auto_functionalized/);
  });
});

test('a bad file gets a message, and the next one opens', async (t) => {
  const page = await openViewer(t);
  const cases = [
    [fileOf('cut.pt2', readFileSync(MLP).subarray(0, 3000)), /truncated|cut short/i],
    [fileOf('pointer.pt2', 'version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n'), /Git LFS/],
    [fixture('export/reported/compiled_only.pt2'), /AOTInductor/],
  ];
  for (const [file, message] of cases) {
    await pick(page, file);
    await expectText(page.getByRole('alert'), message);
  }
  await expectText(page.locator('.card'), /Contents[^]*aotinductor/);
  await pick(page, MLP);
  await inState(page, 'ready');
});

test('a slow download shows progress, and can be cancelled', async (t) => {
  const stalls = (response) => response.writeHead(200, { 'content-length': 1000 }).write(Buffer.alloc(100));
  let answer;
  const { origin } = await serveSite({
    '/index.html': '<script src="fxlens.js"></script><fx-lens src="slow.pt2"></fx-lens>',
    '/fxlens.js': built('fxlens.js'),
    '/slow.pt2': (response) => stalls((answer = response)),
  });
  const page = await newPage(t);
  await page.goto(`${origin}/index.html`);
  await eventually(async () => {
    answer.write('x');
    assert.ok((await page.getByLabel('Loading').evaluate((progress) => progress.value)) >= 0.1);
  });
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expectText(page.getByRole('alert'), /cancelled/);
  await eventually(() => assert.ok(answer.closed));
});

test("a file's text stays text", async (t) => {
  const markup = '<img src=x onerror=alert(1)>';
  const page = await openViewer(t);
  await pick(page, fileOf(`${markup}.json`, programText(MLP).replaceAll('aten.relu.default', markup)));
  await callLens(page, 'select', 'relu');
  for (const name of ['Node', 'Model']) await expectText(await showTab(page, name), /<img src=x/);
  assert.equal(await page.locator('img').count(), 0);
});

async function save(page, format) {
  await page.getByRole('button', { name: 'Export' }).click();
  const item = page.getByRole('dialog', { name: 'Export' }).getByText(format, { exact: true });
  return downloaded(page, async () => {
    await item.click();
    const confirm = page.getByRole('button', { name: /^Save as/ });
    if (await confirm.isVisible()) await confirm.click();
  });
}

test('the menu saves what the API writes, and canonicalizes', async (t) => {
  const page = await openViewer(t, GPT);
  await withModel(GPT, async (model) => {
    for (const format of ['pt2', 'json', 'py', 'csv', 'safetensors']) {
      const { name, bytes } = await save(page, format);
      assert.equal(name, `gpt.${format}`);
      assert.ok(bytes.equals(await model.export(format)), format);
    }
    await page.getByRole('button', { name: 'Export' }).click();
    await page.getByLabel('Canonicalize').click();
    const { name, bytes } = await save(page, 'json');
    const canonical = model.canonicalize();
    assert.deepEqual([name, String(bytes)], ['gpt.canonical.json', await exportText(canonical, 'json')]);
    canonical.dispose();
  });
});

test('drawings are saved as they are on screen', async (t) => {
  const page = await openViewer(t, GPT);
  const height = async () => (await save(page, 'png')).bytes.readUInt32BE(20);
  const closed = await height();
  assert.doesNotMatch(String((await save(page, 'svg')).bytes), />gelu</);
  await callLens(page, 'select', 'gelu');
  assert.ok((await height()) > closed);
  assert.match(String((await save(page, 'svg')).bytes), />gelu</);

  const { origin } = await serveSite({ '/saved.html': (await save(page, 'html')).bytes });
  await page.goto(`${origin}/saved.html`);
  await expectDrawn(page, /Block/);
  await expectText(sheet(page), /forward\(tokens\)/);
});

test('every graph of the corpus is drawn without an error', needsCorpus, async (t) => {
  const endings = ['.pt2', '.pkl', '.gpickle', '.readable.txt', '.log'];
  const paths = endings
    .flatMap((ending) => filesIn(corpus(), ending))
    .filter((path) => !/compiled_only/.test(path));
  const bodies = Object.fromEntries(
    paths.map((path, index) => [`/${index}`, (response) => response.end(readFileSync(path))]),
  );
  const html = '<script src="fxlens.js"></script><fx-lens standalone depth="all"></fx-lens>';
  const { origin } = await serveSite({
    ...bodies,
    '/index.html': html,
    '/fxlens.js': built('fxlens-full.js'),
  });
  const page = await newPage(t, { viewport: { width: 1000, height: 400 } });
  await page.goto(`${origin}/index.html`);
  const failures = await page.locator('fx-lens').evaluate(
    async (lens, names) => {
      const failures = [];
      for (const [index, name] of names.entries())
        await lens.open(`/${index}`).catch(({ message }) => failures.push(`${name}: ${message}`));
      return failures;
    },
    paths.map((path) => basename(path)),
  );
  t.diagnostic(`${paths.length} files`);
  assert.deepEqual(failures, []);
});
