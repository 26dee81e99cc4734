// The viewer in Chromium, from choosing a file to its first picture, and frame by frame.
// NETRON_DIR names the folder of Netron's index.html. NETRON_TIMER names a script that takes files and prints
// "seconds<TAB>drawn ...<TAB>file" for each. Without them, only our own times are printed.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { cliPath, corpus, hasCorpus, root } from '../tests/support.js';
import { launchChromium } from '../tools/chromium.js';
import { choose, fetchUrl, openAll, withPage } from './browser.js';
import { writeHugeArchive } from './huge-archive.js';
import { compare, processTime } from './support.js';

const RUNS = 5;
const FRAMES_PER_ZOOM = 12;
const model = (name) => corpus(name === 'mlp' ? 'export/2.14/mlp.pt2' : `models/${name}.pt2`);
const middle = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

function netronTime(name, runs) {
  const { NETRON_DIR, NETRON_TIMER } = process.env;
  if (!NETRON_DIR || !NETRON_TIMER) return undefined;
  const env = { ...process.env, NODE_PATH: join(root, 'node_modules'), LIMIT_S: '300' };
  const { stdout, stderr } = spawnSync(process.execPath, [NETRON_TIMER, ...Array(runs).fill(model(name))], {
    env,
    encoding: 'utf8',
  });
  const rows = stdout
    .trim()
    .split('\n')
    .map((line) => line.split('\t'));
  if (!rows.every(([, outcome]) => outcome?.startsWith('drawn')))
    throw new Error(`Netron: ${stdout}${stderr}`);
  return middle(rows.map(([seconds]) => seconds * 1000));
}

/** Runs in the page: pans at every zoom from full size to the whole graph, and gives each frame's script time. */
async function panAndZoom(framesPerZoom) {
  const canvas = document.querySelector('fx-lens').shadowRoot.querySelector('canvas.graph');
  const times = [];
  for (let frame = 0; frame < 40 * framesPerZoom; frame++) {
    const ctrlKey = frame % framesPerZoom === 0;
    const wheel = { clientX: 500, clientY: 450, ctrlKey, deltaY: ctrlKey ? 24 : frame % 2 ? 90 : -70 };
    globalThis.script = 0;
    globalThis.timed(() => canvas.dispatchEvent(new WheelEvent('wheel', wheel)));
    await globalThis.nextFrame();
    times.push(globalThis.script);
  }
  return times.sort((a, b) => a - b);
}

function report(what, ours, peer, theirs, target) {
  if (theirs) compare(what, ours, peer, theirs, target);
  else console.log(`${what}: ${ours.toFixed(0)} ms`);
}

async function main(browser, folder) {
  async function medianOf(path, measure) {
    const times = [];
    for (let run = 0; run < RUNS; run++) times.push(await withPage(browser, path, measure));
    return middle(times);
  }
  const firstPicture = (path) => medianOf(path, (page) => choose(page, path));

  const netron = {
    mlp: netronTime('mlp', RUNS),
    bert_12: netronTime('bert_12', RUNS),
    shufflenet: netronTime('shufflenet', RUNS),
    llama_32_dynamic: netronTime('llama_32_dynamic', 1),
  };
  if (!netron.mlp) console.log('NETRON_DIR or NETRON_TIMER is not set, so Netron is not timed.');
  for (const [name, timesFaster] of Object.entries({ mlp: 2, bert_12: 5, llama_32_dynamic: 100 })) {
    report(`${name}, first picture`, await firstPicture(model(name)), 'Netron', netron[name], {
      timesFaster,
    });
  }

  const drawing = [cliPath, 'convert', model('llama_32_dynamic'), '-', '--to', 'svg', '--depth', 'all'];
  const command = await processTime(process.execPath, drawing, 7);
  report('llama_32_dynamic, the command to SVG, all open', command, 'Netron', netron.llama_32_dynamic, {
    timesFaster: 50,
  });

  const largest = model('llama_126_core_aten');
  report(
    'llama_126_core_aten, first picture',
    await firstPicture(largest),
    'Netron on shufflenet',
    netron.shufflenet,
    { atMost: 1 },
  );
  const opening = await medianOf(largest, async (page) => (await choose(page, largest), openAll(page)));
  report('llama_126_core_aten, opening all groups', opening, 'Netron on bert_12', netron.bert_12, {
    atMost: 1,
  });
  await withPage(browser, largest, async (page) => {
    await choose(page, largest);
    await openAll(page);
    const times = await page.evaluate(panAndZoom, FRAMES_PER_ZOOM);
    compare('all open, script per frame, median', middle(times), 'budget', 8, { atMost: 1 });
    compare(
      'all open, script per frame, 99th percentile',
      times[Math.floor(times.length * 0.99)],
      'budget',
      8,
      { atMost: 1 },
    );
    // The browser reports only tasks of 50 ms or more.
    const longest = await page.evaluate(() => globalThis.longestTask);
    compare(
      `longest task from choosing the file on${longest ? '' : ', under'}`,
      longest || 50,
      'budget',
      100,
      { atMost: 1 },
    );
  });

  const [small, huge] = [model('bert_12'), join(folder, 'huge.pt2')];
  writeHugeArchive(small, huge);
  compare(
    '5 GB archive from disk',
    await firstPicture(huge),
    'with tiny weights',
    await firstPicture(small),
    { atMost: 1.25 },
  );
  compare(
    '5 GB archive over HTTP',
    await medianOf(huge, fetchUrl),
    'with tiny weights',
    await medianOf(small, fetchUrl),
    { atMost: 1.25 },
  );
}

if (hasCorpus) {
  const [browser, folder] = [await launchChromium(), mkdtempSync(join(tmpdir(), 'fxlens-'))];
  try {
    await main(browser, folder);
  } finally {
    await browser.close();
    rmSync(folder, { recursive: true });
  }
} else console.log('Skipped: there is no ../shared/corpus.');
