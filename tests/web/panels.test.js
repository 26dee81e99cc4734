import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { test } from 'node:test';
import { factsOf, fixture, seededRandom, scratchFolder } from '../support.js';
import { shapes } from '../view/graphs.js';
import {
  GPT,
  callLens,
  eventually,
  expectSelected,
  expectText,
  locate,
  openViewer,
  program,
  sheet,
  showTab,
} from './support.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const column = (page, index) => sheet(page).locator(`tbody td:nth-child(${index})`).allInnerTexts();

test('a click on a node shows its arguments, tensors, module and source, with links', async (t) => {
  const page = await openViewer(t, GPT);
  await page.mouse.click(...(await locate(page, 'linear_2')).middle);
  await expectText(sheet(page), /torch\.ops\.aten\.linear\.default/);
  const text = await sheet(page).innerText();
  for (const pattern of [
    /bias\s+p_blocks_0_mlp_up_bias/,
    /f32\[s\d+, s\d+, 64\]/,
    /strides \(16, 1\)/,
    /cpu/,
    /blocks\.0\.mlp\.up/,
    /gpt\.py:\d+ in forward\s+return self\.down/,
  ]) {
    assert.match(text, pattern);
  }
  await sheet(page).getByRole('button', { name: 'gelu', exact: true }).click();
  await expectSelected(page, 'gelu');
});

test('a node with more inputs than one report lists shows them all on request', async (t) => {
  const path = join(scratchFolder(t), 'wide.json');
  writeFileSync(path, JSON.stringify(shapes.wide(1300, seededRandom(1))));
  const page = await openViewer(t, path);
  await callLens(page, 'select', 'y');
  await showTab(page, 'Node');
  for (const left of ['1,260', '860', '460', '60'])
    await sheet(page)
      .getByRole('button', { name: `Show more (${left} left)` })
      .click();
  await eventually(async () =>
    assert.deepEqual(await sheet(page).locator('.value .link').allTextContents(), [
      ...Array.from({ length: 1300 }, (_, index) => `v${index}`),
      'output',
    ]),
  );
});

test('the signature has the call, the inputs and outputs by kind, and the ranges', async (t) => {
  const page = await openViewer(t, GPT);
  await expectText(
    sheet(page),
    /forward\(tokens\)[^]*user inputs\s+tokens\s+i64\[s\d+, s\d+\][^]*user outputs[^]*, 64\][^]*parameters · 53/i,
  );
  await sheet(page).getByRole('button', { name: 'tokens' }).click();
  await expectSelected(page, 'tokens');
  await expectText(sheet(await openViewer(t, program('mutation_functional'))), /buffer mutations/i);
});

test('the table of tensors sorts and filters', async (t) => {
  const page = await openViewer(t, GPT);
  await expectText(await showTab(page, 'Tensors'), /53 tensors/);
  await sheet(page).getByRole('button', { name: 'Bytes' }).click();
  assert.deepEqual((await column(page, 2)).slice(0, 2), ['96×16', '96×16']);
  await page.getByLabel('Filter the tensors').fill('mlp 16x64');
  assert.deepEqual(
    await column(page, 1),
    [0, 1, 2, 3].map((block) => `blocks.${block}.mlp.down.weight`),
  );
});

for (const release of ['2.6', '2.14']) {
  test(`a tensor saved by ${release} shows its values, summary and histogram`, async (t) => {
    const path = fixture(`export/${release}/mlp.pt2`);
    const [name, expected] = Object.entries(factsOf(path).weights)[0];
    const page = await openViewer(t, path);
    await (await showTab(page, 'Tensors')).getByRole('button', { name }).click();
    await expectText(sheet(page), /Min\s+-0\.\d+\s+Max\s+0\.\d+\s+Mean[^]*NaN\s+0/);
    assert.ok(await page.getByRole('img', { name: /Histogram from -0/ }).isVisible());
    const values = await page.locator('.numbers span').allInnerTexts();
    expected.values.forEach((value, at) => assert.ok(Math.abs(values[at] - value) < 1e-6));
  });
}

test('a node links to its weight, whose values come a page at a time', async (t) => {
  const page = await openViewer(t, GPT, { hash: '#select=linear_2' });
  await sheet(page).getByRole('button', { name: 'blocks.0.mlp.up.weight' }).click();
  await expectText(sheet(page), /1–256 of 1,024\s+\[0, 0\]/);
  await sheet(page).getByRole('button', { name: 'Previous' }).click();
  await expectText(sheet(page), /769–1,024 of 1,024\s+\[48, 0\]/);
  await sheet(page).getByRole('button', { name: 'All tensors' }).click();
  await expectText(sheet(page), /53 tensors/);
});

test('the code and the graph follow each other', async (t) => {
  const page = await openViewer(t, GPT);
  await showTab(page, 'Code');
  await callLens(page, 'select', 'gelu_3');
  await expectText(page.locator('.line[aria-current]'), /gelu_3.* = .*gelu/);
  await page.locator('.line', { hasText: /^\s*linear_15\b/ }).click();
  await expectSelected(page, 'linear_15');
});

for (const colorScheme of ['light', 'dark']) {
  test(`every panel and menu passes axe-core in ${colorScheme}`, async (t) => {
    const page = await openViewer(t, GPT, { colorScheme, hash: '#select=linear_2' });
    await page.evaluate(AXE);
    async function audit(what) {
      const { violations } = await page.evaluate(() => globalThis.axe.run());
      assert.deepEqual(
        violations.map(({ id, nodes }) => [what, id, nodes[0].html, nodes[0].failureSummary]),
        [],
      );
    }
    for (const name of await page.getByRole('tab').allInnerTexts()) {
      await showTab(page, name);
      await eventually(async () => assert.doesNotMatch(await sheet(page).innerText(), /^Reading/));
      await audit(name);
    }
    await (
      await showTab(page, 'Tensors')
    )
      .getByRole('button', { name: 'norm.bias', exact: false })
      .first()
      .click();
    await expectText(sheet(page), /Mean/);
    await audit('a tensor');
    for (const name of ['View', 'Export']) {
      await page.getByRole('button', { name, exact: true }).click();
      await audit(name);
      await page.keyboard.press('Escape');
    }
    await page.getByRole('combobox', { name: 'Search the graph' }).fill('linear');
    await expectText(page.locator('.summary'), /hits/);
    await audit('search');
  });
}
