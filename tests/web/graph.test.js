// The picture: groups, the camera, the keyboard, search, tracing and the URL.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import {
  GPT,
  callLens,
  chooseInView,
  colours,
  expectDrawn,
  eventually,
  expectSelected,
  expectText,
  inState,
  locate,
  openViewer,
  program,
  selectedKey,
  selectionRect,
  sheet,
} from './support.js';

const near = (actual, expected, what) =>
  assert.ok(Math.abs(actual - expected) < 1.5, `${what}: ${actual} is not ${expected}`);
const press = (page, name) => page.getByRole('button', { name, exact: true }).click();

test('the first picture is the architecture, with identical blocks folded', async (t) => {
  const page = await openViewer(t, GPT);
  await expectDrawn(page, /Block ×4/);
  await expectDrawn(page, /gelu/, false);
  assert.equal(await page.title(), 'gpt.pt2 – fxlens');
  await expectText(page.getByLabel('Legend'), /Embedding/);
});

test('a group opens and closes in place', async (t) => {
  const page = await openViewer(t, GPT);
  const closed = await locate(page, 'blocks.1.mlp');
  await expectDrawn(page, /gelu/, false);
  await page.mouse.dblclick(closed.middle[0], closed.y + 12);
  await expectDrawn(page, /gelu/);
  const open = await selectionRect(page);
  assert.ok(open.height > closed.height);
  near(open.y, closed.y, 'top');
  near(open.x + open.width / 2, closed.middle[0], 'middle');

  await page.mouse.click(open.right - 10, open.y + 10);
  await expectDrawn(page, /gelu/, false);
  near((await selectionRect(page)).x, closed.x, 'left');
});

test('groups open to a depth, or all at once, in either direction', async (t) => {
  const page = await openViewer(t, GPT);
  await press(page, 'Open all groups');
  await expectText(page.getByLabel('Legend'), /Attention[^]*Activation/);
  await chooseInView(page, 'Open groups', 'None');
  await eventually(async () =>
    assert.doesNotMatch(await page.getByLabel('Legend').innerText(), /Activation/),
  );
  await chooseInView(page, 'Direction', 'Left to right');
  await eventually(() => assert.match(page.url(), /direction=right/));
  await callLens(page, 'fit');
  await callLens(page, 'select', 'tokens');
  const input = await selectionRect(page);
  await page.locator('canvas.graph').press('ArrowRight');
  await eventually(async () => assert.ok((await selectionRect(page)).x > input.right));
});

test('subgraphs open like groups', async (t) => {
  const page = await openViewer(t, program('cond_nested'), { hash: '#depth=0' });
  await expectDrawn(page, /\bsin\b|\bcos\b/, false);
  await press(page, 'Open all groups');
  await expectDrawn(page, /\bsin\b|\bcos\b/);
});

test('assertions and size arithmetic are behind a toggle that counts them', async (t) => {
  const page = await openViewer(t, program('unbacked_size'));
  await expectDrawn(page, /assert/, false);
  await page.getByRole('button', { name: /Show \d+ hidden/ }).click();
  await expectDrawn(page, /assert/);
});

test('the mouse pans and zooms about the pointer, and Fit and the minimap move the camera', async (t) => {
  const page = await openViewer(t, GPT, { hash: '#depth=all&select=linear' });
  const start = await selectionRect(page);
  await page.mouse.move(100, 400);
  await page.mouse.down();
  await page.mouse.move(160, 370, { steps: 3 });
  await page.mouse.up();
  const panned = await selectionRect(page);
  near(panned.x, start.x + 60, 'x');
  near(panned.y, start.y - 30, 'y');
  await expectSelected(page, 'linear');

  await page.mouse.move(Math.round(panned.x), Math.round(panned.y));
  await page.keyboard.down('Control');
  await page.mouse.wheel(0, -100);
  await page.keyboard.up('Control');
  await eventually(async () => assert.ok((await selectionRect(page)).width > 1.2 * panned.width));
  near((await selectionRect(page)).x, panned.x, 'x under the pointer');

  const minimap = await page.locator('.minimap').boundingBox();
  await page.mouse.click(minimap.x + minimap.width / 2, minimap.y + minimap.height - 8);
  assert.ok((await selectionRect(page)).y < -1000);
  await press(page, 'Fit');
  await page.locator('.minimap').waitFor({ state: 'hidden' });
  assert.ok((await selectionRect(page)).y > 0);
});

test('on a phone, fingers select, pan and pinch, the canvas is sharp and nothing overflows', async (t) => {
  const phone = {
    viewport: { width: 375, height: 667 },
    deviceScaleFactor: 3,
    hasTouch: true,
    isMobile: true,
  };
  const page = await openViewer(t, program('mlp'), phone);
  assert.equal(await page.locator('canvas.graph').evaluate((canvas) => canvas.width), 3 * 375);
  await page.touchscreen.tap(...(await locate(page, 'relu')).middle);
  await expectText(sheet(page), /aten\.relu/);
  const before = await selectionRect(page);
  const devtools = await page.context().newCDPSession(page);
  const touch = (type, xs) =>
    devtools.send('Input.dispatchTouchEvent', { type, touchPoints: xs.map((x) => ({ x, y: 200 })) });
  await touch('touchStart', [150, 230]);
  for (const spread of [20, 40]) await touch('touchMove', [150 - spread, 230 + spread]);
  await touch('touchEnd', []);
  await eventually(async () => near((await selectionRect(page)).width, 2 * before.width, 'width'));
  for (const control of await page.locator('.toolbar :is(button, input):visible').all()) {
    const { x, width } = await control.boundingBox();
    assert.ok(x >= 0 && x + width <= 375);
  }
});

test('the keyboard walks the graph, and the current node is announced', async (t) => {
  const page = await openViewer(t, program('mlp'));
  await page.locator('canvas.graph').focus();
  for (const [key, selected] of [
    ['ArrowDown', 'x'],
    ['ArrowDown', 'linear'],
    ['ArrowDown', 'relu'],
    ['PageDown', 'linear_1'],
    ['ArrowUp', 'relu'],
  ]) {
    await page.keyboard.press(key);
    await expectSelected(page, selected);
  }
  await expectText(page.locator('.announcer'), /^relu.*1 producer, 1 consumer/i);
  await page.keyboard.press('Escape');
  await expectSelected(page, undefined);
});

test('Enter opens a group, and Backspace and the breadcrumbs lead out', async (t) => {
  const page = await openViewer(t, GPT, { hash: '#select=blocks.2.mlp' });
  await page.keyboard.press('Enter');
  await expectDrawn(page, /gelu/);
  await page.keyboard.press('PageDown');
  await eventually(async () => assert.match(await selectedKey(page), /^linear/));
  await page.keyboard.press('Backspace');
  await expectSelected(page, 'blocks.2.mlp');
  await page.getByLabel('Breadcrumbs').getByTitle('blocks.2', { exact: true }).click();
  await expectSelected(page, 'blocks.2');
});

test('search lists hits as they are typed, and a hit opens its groups', async (t) => {
  const page = await openViewer(t, GPT);
  const summary = page.locator('.summary');
  await page.keyboard.press('/');
  for (const [query, result] of [
    ['op:linear module:blocks.1.mlp', /^2 hits/],
    ['dtype:int64', /^\d hits/],
    ['/^gelu_[12]$/', /^2 hits/],
    ['/(/', /expression|parenthes/i],
    ['nothing_like_it', /^0 hits/],
    ['op:gelu', /^4 hits/],
  ]) {
    await page.getByRole('combobox', { name: 'Search the graph' }).fill(query);
    await expectText(summary, result);
  }
  await page.getByRole('option').nth(2).click();
  await expectSelected(page, 'gelu_2');
  await expectDrawn(page, /gelu/);
  await page.keyboard.press('Enter');
  await expectSelected(page, 'gelu_3');
});

test('tracing dims the rest, and isolating leaves it out', async (t) => {
  const page = await openViewer(t, program('mlp'), { hash: '#select=relu' });
  await page
    .locator('fx-lens')
    .evaluate((lens) => lens.style.setProperty('--fx-linear-fill', 'rgb(1, 2, 3)'));
  const area = async () => (await colours(page))['1,2,3'];
  const whole = await area();
  await press(page, 'Upstream');
  await eventually(async () => assert.ok((await area()) < 0.7 * whole));
  await press(page, 'End trace');
  await eventually(async () => assert.equal(await area(), whole));
  await press(page, 'Isolate');
  await expectDrawn(page, /^linear$/im, false);
  await press(page, 'Show everything');
  await expectDrawn(page, /^linear$/im);
});

test('the URL keeps the selection and the open groups', async (t) => {
  const page = await openViewer(t, GPT);
  await callLens(page, 'toggle', 'blocks.0.mlp');
  await callLens(page, 'select', 'blocks.0.attention');
  await eventually(() => assert.match(page.url(), /select=blocks\.0\.attention/));
  await page.reload();
  await inState(page, 'ready');
  await expectSelected(page, 'blocks.0.attention');
  await callLens(page, 'fit');
  await expectDrawn(page, /gelu/);
});
