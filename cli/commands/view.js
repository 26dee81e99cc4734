import { spawn } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { load } from '../../wasm/model.js';
import { withPlainErrors } from '../../wasm/platform-node.js';
import { UsageError } from '../command.js';
import { concerning } from '../input.js';
import { print } from '../terminal.js';
import { serveViewer } from '../viewer-server.js';

/** @type {Partial<Record<NodeJS.Platform, string[]>>} */
const OPENERS = { darwin: ['open'], win32: ['rundll32', 'url.dll,FileProtocolHandler'] };

/** @param {string} url */
function openBrowser(url) {
  const [command, ...args] = OPENERS[process.platform] ?? ['xdg-open'];
  // Without a browser, as over SSH, the printed URL is all that is needed.
  spawn(command, [...args, url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref();
}

const isUrl = (/** @type {string} */ operand) => /^https?:\/\//i.test(operand);

/**
 * Loads a file here first, so that a bad one is reported on the terminal as by every other command.
 * @param {string} path
 * @param {string[]} all
 */
function readableFile(path, all) {
  return concerning(path, async () => {
    const isStream = path === '-' || !withPlainErrors(() => statSync(path)).isFile();
    const content = isStream ? withPlainErrors(() => readFileSync(path === '-' ? 0 : path)) : resolve(path);
    (await load(content)).dispose();
    const isAmbiguous = all.some((other) => other !== path && basename(other) === basename(path));
    return { name: path === '-' ? 'standard input' : isAmbiguous ? path : basename(path), content };
  });
}

/** @type {import('../command.js').Command} */
export default {
  usage: '[FILE...]',
  operands: [0, Infinity],
  description: 'Show a graph in the browser, or the change from one graph to another',
  options: {
    port: { type: 'string', value: 'N', help: 'Listen on this port of 127.0.0.1, not on any free one' },
    'no-open': { type: 'boolean', help: 'Print the URL without opening a browser' },
    'no-diff': { type: 'boolean', help: 'Give two files a switcher, as more than two have' },
  },
  details:
    'Two files are shown as one picture of what changed from the first to the second.\nThe server runs until Ctrl+C.',
  async run(operands, flags) {
    const port = Number(flags.port ?? 0);
    if (!/^\d+$/.test(flags.port ?? 0) || port > 65535) throw new UsageError(`'${flags.port}' is no port`);
    const files = [];
    for (const path of operands) if (!isUrl(path)) files.push(await readableFile(path, operands));

    const pageFolder = fileURLToPath(new URL('../dist/viewer', import.meta.url));
    const { origin, paths } = await serveViewer({ pageFolder, files, port }).catch((error) => {
      if (error.syscall !== 'listen') throw error;
      throw new UsageError(`port ${port} is ${error.code === 'EADDRINUSE' ? 'in use' : 'not allowed'}`);
    });
    const compares = operands.length === 2 && !flags['no-diff'];
    const query = operands.map((operand, index) => {
      const location = encodeURIComponent(isUrl(operand) ? operand : String(paths.shift()));
      return `${compares && index === 1 ? 'compare' : 'src'}=${location.replaceAll('%2F', '/')}`;
    });
    const url = `${origin}/${query.length > 0 ? '?' : ''}${query.join('&')}`;
    print(`${url}\n`);
    if (!flags['no-open']) openBrowser(url);
  },
};
