// Takes the pictures in docs/images/ from the corpus, with the viewer as it is built in dist/.
import { mkdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { serveViewer } from '../cli/viewer-server.js';
import { launchChromium } from './chromium.js';
import { installDebian, main, program, root, run } from './system.js';

/** The files, the place in the URL, and the panel's tab. */
const SHOTS = {
  llama: [['models/llama_32_dynamic.pt2'], '', 'Signature'],
  'llama-layer': [['models/llama_32_dynamic.pt2'], 'select=linear_4', 'Node'],
  shufflenet: [['models/shufflenet.pt2'], 'toggled=stage2.0', 'Tensors'],
  'cond-nested': [['export/2.14/cond_nested.pt2'], 'select=cond', 'Node'],
  diff: [['models/llama_2.pt2', 'models/llama_3.pt2'], '', 'Changes'],
};

await main(async () => {
  installDebian('fonts-inter', 'fonts-liberation');
  mkdirSync(join(root, 'docs/images'), { recursive: true });
  const browser = await launchChromium();
  for (const [name, [models, place, tab]] of Object.entries(SHOTS)) {
    const files = [...models].map((path) => ({
      name: basename(path),
      content: join(root, '../shared/corpus', path),
    }));
    const { server, origin, paths } = await serveViewer({
      pageFolder: join(root, 'dist/viewer'),
      files,
      port: 0,
    });
    const page = await browser.newPage({
      viewport: { width: 1280, height: 880 },
      deviceScaleFactor: 1.5,
      reducedMotion: 'reduce',
    });
    await page.goto(`${origin}/?src=${paths.join('&compare=')}#${place}`);
    await page.getByRole('tab', { name: String(tab) }).click();
    await page.mouse.move(0, 0);
    for (const colorScheme of /** @type {const} */ (['light', 'dark'])) {
      await page.emulateMedia({ colorScheme });
      await page.waitForTimeout(1000);
      const path = join(root, `docs/images/${name}-${colorScheme}.png`);
      await page.screenshot({ path });
      run(program('pngquant'), ['--force', '--strip', '--nofs', '--ext=.png', path]);
    }
    await page.close();
    server.close();
  }
  await browser.close();
});
