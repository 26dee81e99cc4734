// Real documentation sites, made by the recipes of docs/embedding.md and served under a sub-path.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { installDebian, root } from '../../tools/system.js';
import { example, folderWith, fxlens, host, output, seeGraph, visit, writeFiles } from './support.js';

async function seeSite(t, folder, path) {
  const url = await host(t, folder);
  const { page, requests, errors } = await visit(t, url + path);
  await seeGraph(page.locator('fx-lens').first());
  const fallback = await page
    .locator('fx-lens > img')
    .first()
    .evaluate((img) => img.src);
  assert.equal((await fetch(fallback)).headers.get('content-type'), 'image/svg+xml');
  assert.deepEqual(
    requests.filter((request) => !request.startsWith(url)),
    [],
  );
  assert.deepEqual(errors, []);
  return page;
}

/** Whether the graph's background is dark, once it has had time to change. */
async function isDark(page) {
  await page.waitForTimeout(500);
  return page
    .locator('fx-lens canvas')
    .first()
    .evaluate((canvas) => {
      const [red, green, blue] = canvas.getContext('2d').getImageData(1, 1, 1, 1).data;
      return red + green + blue < 3 * 128;
    });
}

test('our manual builds with VitePress, and has live graphs and the viewer', async (t) => {
  output(root, 'env', 'FXLENS_SITE_BASE=/project/', 'node_modules/.bin/vitepress', 'build', 'docs');
  const page = await seeSite(t, join(root, 'build/site'), 'docs/live-graphs.html');
  await seeGraph(page.locator('fx-lens').nth(1));

  await page.locator('.VPSidebar').getByText('Building', { exact: true }).click();
  await page.locator('fx-lens').first().waitFor({ state: 'detached' });
  await page.goBack();
  await seeGraph(page.locator('fx-lens').first());

  assert.equal(await isDark(page), false);
  await page.locator('.VPNavBarAppearance button').dispatchEvent('click');
  assert.equal(await isDark(page), true);

  await page.locator('.VPSidebar').getByText('Overview').click();
  await page.getByRole('heading', { name: /^fxlens/, level: 1 }).waitFor();

  await page.getByRole('link', { name: 'Open the viewer' }).click();
  await page.waitForURL(/viewer/);
  await seeGraph(page.locator('fx-lens'));
});

test('Sphinx', async (t) => {
  installDebian('python3-sphinx');
  const folder = folderWith(t, {
    'gpt.pt2': readFileSync(example),
    'docs/conf.py': `html_static_path = ["_static"]\nhtml_js_files = [("fxlens/fxlens.js", {"defer": "defer"})]\n`,
  });
  const snippet = fxlens(
    folder,
    'embed',
    'gpt.pt2',
    '--out-dir',
    'docs/_static/fxlens',
    '--url',
    '_static/fxlens/',
  );
  const element = snippet.split('\n').find((line) => line.startsWith('<fx-lens'));
  writeFiles(folder, { 'docs/index.rst': `A model\n=======\n\n.. raw:: html\n\n   ${element}\n` });
  output(folder, '/usr/bin/sphinx-build', '-W', 'docs', 'site');
  await seeSite(t, join(folder, 'site'), '');
});

test('MkDocs Material', async (t) => {
  installDebian('mkdocs', 'mkdocs-material');
  const folder = folderWith(t, {
    'gpt.pt2': readFileSync(example),
    'mkdocs.yml': `
site_name: A model
extra_javascript: [fxlens/fxlens.js]
theme:
  name: material
  font: false
  palette:
    - {scheme: default, toggle: {icon: material/brightness-7, name: Go dark}}
    - {scheme: slate, toggle: {icon: material/brightness-4, name: Go light}}
`,
  });
  const snippet = fxlens(folder, 'embed', 'gpt.pt2', '--out-dir', 'docs/fxlens', '--url', '../fxlens/');
  const element = snippet.split('\n').find((line) => line.startsWith('<fx-lens'));
  writeFiles(folder, { 'docs/index.md': '# Home\n', 'docs/model.md': `# A model\n\n${element}\n` });
  output(folder, '/usr/bin/mkdocs', 'build', '--strict');
  const page = await seeSite(t, join(folder, 'site'), 'model/');
  assert.equal(await isDark(page), false);
  await page.getByTitle('Go dark').click();
  assert.equal(await isDark(page), true);
});
