// Statistics, colouring, the hash, the check and comparisons.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { fixture, scratchFolder, withModel } from '../support.js';
import { programText, withEntry } from '../zip.js';
import {
  GPT,
  built,
  chooseInView,
  downloaded,
  eventually,
  expectDrawn,
  expectSelected,
  expectText,
  inState,
  newPage,
  openViewer,
  program,
  serveSite,
  sheet,
  showTab,
} from './support.js';

const counted = (number) => number.toLocaleString('en');

function written(t, name, contents) {
  const path = join(scratchFolder(t), name);
  writeFileSync(path, contents);
  return path;
}

/** The example with another operator in one block and another argument in a later one. */
function editedGpt() {
  const edited = JSON.parse(programText(GPT));
  const node = (name) =>
    edited.graph_module.graph.nodes.find(({ outputs }) => outputs[0].as_tensor?.name === name);
  node('gelu_1').target = 'torch.ops.aten.silu.default';
  node('scaled_dot_product_attention_3').inputs.find(({ name }) => name === 'is_causal').arg.as_bool = false;
  Object.values(edited.range_constraints)[0].max_val = 999;
  return JSON.stringify(edited);
}

test('the statistics are those of the API, for the sizes given, and lead to their modules', async (t) => {
  const page = await openViewer(t, GPT);
  await withModel(GPT, async (model) => {
    const { parameters, flops, dims } = await model.stats();
    await expectText(
      await showTab(page, 'Stats'),
      new RegExp(`Parameters\\s+${counted(parameters)}[^]*FLOPs\\s+${counted(flops)}\\s`),
    );
    await sheet(page).getByLabel(dims[0].symbol).fill('30');
    await page.keyboard.press('Enter');
    const bound = await model.report('stats', { dim: [`${dims[0].symbol}=30`] });
    assert.notEqual(bound.flops, flops);
    await expectText(sheet(page), new RegExp(`FLOPs\\s+${counted(bound.flops)}\\s`));
  });
  await expectText(sheet(page), /aten\.gelu\.default\s+4\s+no formula/);
  for (const [path, key] of [
    ['blocks.2', 'blocks.2'],
    ['head', 'linear_16'],
  ]) {
    await sheet(page).getByRole('button', { name: path, exact: true }).click();
    await expectSelected(page, key);
  }
});

test('the hash and the check are made on request', async (t) => {
  const damaged = written(
    t,
    'damaged.pt2',
    withEntry(program('mlp'), 'weight_0', () => null),
  );
  const page = await openViewer(t, damaged);
  await (await showTab(page, 'Model')).getByRole('button', { name: /^Hash/ }).click();
  await expectText(sheet(page), new RegExp(await withModel(damaged, (model) => model.hash())));
  await sheet(page)
    .getByRole('button', { name: /^Check/ })
    .click();
  await expectText(sheet(page), /1 problem[^]*net\.0\.weight[^]*not judged/i);
});

test("the graph is coloured by a cost, or by the user's numbers", async (t) => {
  const page = await openViewer(t, GPT, { hash: '#select=linear_16' });
  await chooseInView(page, 'Colour by', 'Parameters');
  await expectText(page.getByLabel('Legend'), /^Parameters/);
  await expectText(sheet(page), /Parameters\s+1[.,]5/);
  const chooser = page.waitForEvent('filechooser');
  await chooseInView(page, 'Colour by', 'Numbers from a file…');
  await (await chooser).setFiles(written(t, 'times.csv', 'node,ms\r\nlinear_16,42.5\r\nblocks.0,7\r\n'));
  await expectText(sheet(page), /42\.5/);
});

test('a comparison steps through its changes, with old and new side by side', async (t) => {
  const page = await openViewer(t, [GPT, written(t, 'edited.json', editedGpt())], { compare: true });
  await expectText(page.locator('.changes'), /^2 changes/);
  await expectText(sheet(page), /nodes[^]*gelu_1[^]*ranges[^]*999/i);
  await expectText(page.getByLabel('Legend'), /Changed/);
  await page.getByRole('button', { name: 'Next change' }).click();
  await expectText(page.locator('.sides'), /target\s+\S*gelu\.default\s+\S*silu\.default/);
  await page.locator('canvas.graph').press('n');
  await expectText(page.locator('.changes'), /2 of 2/);
  await expectText(page.locator('.sides'), /is_causal\s+True\s+False/);
  assert.deepEqual(await page.locator('.sides td.added').allInnerTexts(), ['False']);

  await page.getByRole('button', { name: 'Export' }).click();
  await page.getByText('svg', { exact: true }).click();
  const { bytes } = await downloaded(page, () => page.getByRole('button', { name: /^Save as/ }).click());
  assert.match(String(bytes), /silu/);
});

test('two open files can be compared, and equal programs are said to be', async (t) => {
  const page = await openViewer(t, [program('order_a'), program('order_b')]);
  await page.getByRole('button', { name: 'View', exact: true }).click();
  await page.getByRole('button', { name: 'Compare with order_b.pt2' }).click();
  await expectText(page.locator('.changes'), /No node differs/);
  await expectText(sheet(page), /compute the same/);
});

test('files of other formats compare, whatever their programs are called', async (t) => {
  const text = fixture('fx-text/2.14/attention.readable.txt');
  await expectText(
    await showTab(await openViewer(t, [program('mlp'), text], { compare: true }), 'Code'),
    /def forward/,
  );
  const page = await openViewer(t, [text, fixture('fx-text/2.14/compile.log')], { compare: true });
  await page.getByLabel('Program').selectOption({ index: 1 });
  await eventually(() => assert.match(page.url(), /program=/));
  await (
    await showTab(page, 'Changes')
  )
    .locator('.spread', { hasText: 'Removed' })
    .first()
    .getByRole('button')
    .click();
  await expectText(sheet(page), /Removed[^]*outputs/i);
});

test('a comparison with a bad file leaves the picture, and says why', async (t) => {
  const page = await openViewer(t, program('mlp'));
  await page.getByRole('button', { name: 'View', exact: true }).click();
  const chooser = page.waitForEvent('filechooser');
  await page.getByRole('button', { name: 'Compare with a file…' }).click();
  await (await chooser).setFiles(written(t, 'bad.pt2', 'no graph'));
  await expectText(page.locator('.toasts'), /^bad\.pt2: the text holds no FX graph/);
  await expectDrawn(page, /relu/);
  assert.doesNotMatch(await page.locator('.toolbar').innerText(), /bad/);
});

test('an embed compares too', async (t) => {
  const { origin } = await serveSite({
    '/index.html': '<script src="fxlens.js"></script><fx-lens src="old.json"></fx-lens>',
    '/fxlens.js': built('fxlens.js'),
    '/old.json': programText(GPT),
    '/new.json': editedGpt(),
  });
  const page = await newPage(t);
  await page.goto(`${origin}/index.html`);
  await inState(page, 'ready');
  await page.locator('fx-lens').evaluate((lens) => void (lens.compare = 'new.json'));
  await page.getByRole('button', { name: 'Next change' }).click();
  await expectDrawn(page, /silu/);
  await expectText(page.locator('.sides'), /gelu[^]*silu/);
});
