import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { launchChromium } from '../../tools/chromium.js';
import { program } from '../programs.js';
import { exportText, fixture, fxlens, root, scratchFolder, seededRandom, withModel } from '../support.js';
import { runDot } from './crossings.js';
import { inModule, shapes, unary } from './graphs.js';
import { openView, titles } from './scene.js';

const layer = fixture('export/2.14/transformer_layer.pt2');

const HOSTILE = ['<b>&amp;"\\N</b>', '"]-->x;`*a*` _b_', '$$x$$ #35; %%{a}%%', 'end', 'fa:fa-bug é☃'];
const hostile = program(
  [...HOSTILE, 'line\nbreak\x1b'],
  [unary('end', 'a', inModule('<i>"}', '</svg>')), unary('a', 'b', inModule('<i>"}', '</svg>'))],
  ['b'],
);
const SHOWN = [...HOSTILE, 'line\\nbreak\\x1b', '</svg>'];

let browser;
after(() => browser?.close());
async function newPage() {
  browser ??= await launchChromium();
  return browser.newPage();
}

test('an SVG is well formed, follows the colour scheme, and its texts fit their boxes', async () => {
  const page = await newPage();
  for (const input of [layer, fixture('export/2.14/awkward_names.pt2'), hostile]) {
    const svg = await withModel(input, (model) => exportText(model, 'svg', { depth: 'all' }));
    await page.goto(`data:image/svg+xml;base64,${Buffer.from(svg).toString('base64')}`);
    const { tags, texts, overflowing } = await page.locator(':root').evaluate((root) => ({
      tags: [...new Set([...root.querySelectorAll('*')].map(({ tagName }) => tagName))].sort(),
      texts: [...root.querySelectorAll('text')].map((text) => text.textContent),
      overflowing: [...root.querySelectorAll('[transform] text')].filter((text) => {
        const [inner, outer] = [text, [...text.parentNode.querySelectorAll('rect')].at(-1)].map((part) =>
          part.getBBox(),
        );
        return inner.x < outer.x || inner.x + inner.width > outer.x + outer.width;
      }).length,
    }));
    assert.deepEqual(tags, ['g', 'path', 'rect', 'style', 'text', 'title']);
    assert.equal(overflowing, 0);
    if (input === hostile) for (const text of SHOWN) assert.ok(texts.includes(text), text);
  }
  const ground = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.locator('.ground').evaluate((rect) => globalThis.getComputedStyle(rect).fill);
  };
  assert.notEqual(await ground('light'), await ground('dark'));
});

test('Graphviz reads the boxes, clusters and edges of the view', async (t) => {
  for (const [input, options] of [
    [layer, { depth: 'all' }],
    [layer, { depth: 0 }],
    [hostile, {}],
  ]) {
    await withModel(input, async (model) => {
      const { objects, edges } = JSON.parse(runDot(await exportText(model, 'dot', options), 'json'));
      const scene = openView(t, model, options).run();
      assert.equal(objects.length, scene.boxes.length - titles(scene, 'stub').length);
      assert.equal(
        objects.filter(({ name }) => name.startsWith('cluster')).length,
        titles(scene, 'open').length,
      );
      assert.equal(edges.length, scene.edges.length);
      const texts = objects.flatMap((object) => object._ldraw_.map(({ text }) => text)).join('\n');
      if (input === hostile) for (const text of SHOWN) assert.ok(texts.includes(text), text);
    });
  }
});

test('Mermaid draws the chart within its default limits, with names as text', async () => {
  const page = await newPage();
  await page.addScriptTag({ path: join(root, 'node_modules/mermaid/dist/mermaid.min.js') });
  const render = async (input, options) => {
    const chart = await withModel(input, (model) => exportText(model, 'mermaid', options));
    return page.evaluate(async (text) => {
      const { document, mermaid } = globalThis;
      document.body.innerHTML = (await mermaid.render('chart', text)).svg;
      for (const style of document.querySelectorAll('svg style')) style.remove();
      return document.body.textContent;
    }, chart);
  };
  const shown = await render(hostile, { direction: 'right' });
  for (const text of SHOWN) assert.ok(shown.includes(text), `${text} in ${shown}`);
  assert.match(await render(fixture('export/reported/einsum_arrow.pt2')), /->/);
  const notices = [];
  assert.match(await render(shapes.layers(1000), { onNotice: (text) => notices.push(text) }), /Layer ×99/);
  assert.match(notices.join(), /500 edges/);
  await assert.rejects(render(shapes.deep(600, seededRandom(1)), { flat: true }), { code: 'refused' });
});

test('the command draws a PNG at twice the size of the SVG, and refuses one that is too large', (t) => {
  const path = join(scratchFolder(t), 'figure.png');
  const flags = ['--depth', '0', '--direction', 'right'];
  const size = /viewBox="0 0 (\d+) (\d+)"/
    .exec(fxlens(['convert', layer, '-', '--to', 'svg', ...flags]).stdout)
    .slice(1);
  assert.equal(fxlens(['convert', layer, path, ...flags]).status, 0);
  const png = readFileSync(path);
  assert.deepEqual(
    [png.readUInt32BE(16), png.readUInt32BE(20)],
    size.map((side) => 2 * side),
  );
  assert.match(fxlens(['convert', layer, path, '--scale', '1000']).stderr, /too large/);
});
