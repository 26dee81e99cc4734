import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import MarkdownIt from 'markdown-it';
import rehypeStringify from 'rehype-stringify';
import remarkParse from 'remark-parse';
import remarkRehype from 'remark-rehype';
import { unified } from 'unified';
import markdownItPlugin from '../../plugins/markdown-it.js';
import remarkPlugin from '../../plugins/remark.js';
import { example, folderWith, host, seeGraph, visit, writeFiles } from './support.js';

const RENDERERS = {
  'markdown-it': (text, path, options) =>
    new MarkdownIt().use(markdownItPlugin, options).render(text, { path }),
  remark: (value, path, options) =>
    String(
      unified()
        .use([remarkParse, [remarkPlugin, options], remarkRehype, rehypeStringify])
        .processSync({ value, path }),
    ),
};

for (const [name, renderWith] of Object.entries(RENDERERS)) {
  function site(t, options) {
    const model = readFileSync(example);
    const folder = folderWith(t, {
      'guide/my model.pt2': model,
      'public/gpt.pt2': model,
      'guide/bad.pt2': 'no',
    });
    const publicDir = join(folder, 'public');
    const render = (text) => renderWith(text, join(folder, 'guide/page.md'), { publicDir, ...options });
    const payloadOf = (html) =>
      join(publicDir, decodeURIComponent(/<fx-lens[^>]* src="(.*?)"/.exec(html)[1]));
    return { publicDir, render, payloadOf };
  }

  test(`${name}: images of graph files become live graphs`, async (t) => {
    const { publicDir, render } = site(t, { base: '/project' });
    const html = render(
      [
        '![A "*small*" \\<b> GPT](<my model.pt2?depth=1&height=300>)',
        '![Against itself][both]',
        '[both]: /gpt.pt2?compare=my%20model.pt2',
      ].join('\n\n'),
    );
    writeFiles(publicDir, { 'index.html': `<!doctype html><script src="fxlens/fxlens.js"></script>${html}` });
    const { page, errors } = await visit(t, await host(t, publicDir));
    const [first, second] = await page.locator('fx-lens').all();
    await seeGraph(first);
    await seeGraph(second);
    assert.equal(await first.getAttribute('depth'), '1');
    assert.equal(await page.locator('fx-lens > img').first().getAttribute('alt'), 'A "small" <b> GPT');
    assert.match(await second.getAttribute('compare'), /^\/project\/fxlens\//);
    assert.deepEqual(errors, []);
  });

  test(`${name}: other images, links and code are left alone`, (t) => {
    const html = site(t).render('![a](a.png) ![b](https://example.invalid/b.pt2) [c](c.pt2) `![d](d.pt2)`');
    assert.doesNotMatch(html, /fx-lens/);
    assert.equal(html.match(/<img/g).length, 2);
  });

  test(`${name}: stack traces are published only when asked for`, (t) => {
    for (const stackTraces of [undefined, true]) {
      const { render, payloadOf } = site(t, { stackTraces });
      const payload = String(gunzipSync(readFileSync(payloadOf(render('![](/gpt.pt2)')))));
      assert.equal(payload.includes('examples/gpt.py'), stackTraces === true);
    }
  });

  test(`${name}: files that a clean-up removed are written again`, (t) => {
    const { render, payloadOf } = site(t);
    rmSync(payloadOf(render('![](/gpt.pt2)')));
    assert.ok(existsSync(payloadOf(render('![](/gpt.pt2)'))));
  });

  test(`${name}: a bad image fails the build, and names the page and the cause`, (t) => {
    const { render } = site(t);
    assert.throws(() => render('![](missing.pt2)'), /missing\.pt2 in .*page\.md: .*no such file/i);
    assert.throws(() => render('![](bad.pt2)'), /bad\.pt2 in .*page\.md: .*bad\.pt2/);
    assert.throws(() => render('![](/gpt.pt2?dpeth=1)'), /"dpeth" is not one of the settings/);
    assert.throws(() => render('![](/gpt.pt2?module=nowhere)'), /nowhere/);
  });
}
