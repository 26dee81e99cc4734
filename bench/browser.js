// Driving the viewer in Chromium, and timing it until a frame has been shown.
import { basename, join } from 'node:path';
import { serveViewer } from '../cli/viewer-server.js';
import { root } from '../tests/support.js';

/** Runs in the page: says when a frame has been shown, and records long tasks and the script of each frame. */
function instrument() {
  const request = requestAnimationFrame;
  globalThis.sayWhenShown = () => request(() => setTimeout(() => console.log('@shown')));
  globalThis.nextFrame = () => new Promise((resume) => request(() => setTimeout(resume)));
  globalThis.script = globalThis.longestTask = 0;
  globalThis.timed = (action) => {
    const start = performance.now();
    action();
    globalThis.script += performance.now() - start;
  };
  globalThis.requestAnimationFrame = (callback) => request((now) => globalThis.timed(() => callback(now)));
  new PerformanceObserver((list) => {
    for (const { duration } of list.getEntries())
      globalThis.longestTask = Math.max(globalThis.longestTask, duration);
  }).observe({ type: 'longtask' });
  addEventListener('fx-ready', globalThis.sayWhenShown);
}

/** Gives `measure` a fresh page that is waiting for a file, and the file's URL. */
export async function withPage(browser, path, measure) {
  const files = [{ name: basename(path), content: path }];
  const { server, origin, paths } = await serveViewer({
    pageFolder: join(root, 'dist/viewer'),
    files,
    port: 0,
  });
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  try {
    const page = await context.newPage();
    await page.addInitScript(instrument);
    await page.goto(origin);
    // A person takes at least this long to choose a file.
    await page.waitForTimeout(500);
    return await measure(page, paths[0]);
  } finally {
    await context.close();
    server.close();
  }
}

export async function untilShown(page, action) {
  const shown = page.waitForEvent('console', { predicate: (message) => message.text() === '@shown' });
  const start = performance.now();
  await action();
  await shown;
  return performance.now() - start;
}

/** The file goes in through the DevTools protocol, as it does for Netron. */
export async function choose(page, path) {
  const devtools = await page.context().newCDPSession(page);
  const expression = "document.querySelector('fx-lens').shadowRoot.querySelector('input[type=file]')";
  const { objectId } = (await devtools.send('Runtime.evaluate', { expression })).result;
  return untilShown(page, () => devtools.send('DOM.setFileInputFiles', { objectId, files: [path] }));
}

export const fetchUrl = (page, url) =>
  untilShown(page, () => page.evaluate((url) => document.querySelector('fx-lens').open(url), url));

export const openAll = (page) =>
  untilShown(page, () =>
    page.evaluate(() => {
      const { shadowRoot } = document.querySelector('fx-lens');
      // The legend is rewritten with each scene.
      new MutationObserver(globalThis.sayWhenShown).observe(shadowRoot.querySelector('.legend'), {
        childList: true,
      });
      shadowRoot.querySelector('[aria-label="Open all groups"]').click();
    }),
  );
