// What both Markdown plugins do with `![caption](model.pt2?depth=2)`: publish the graph, and describe the
// element that shows it.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, extname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { elementScript } from '../wasm/element-script.js';
import { needsWholeCore } from '../wasm/html-page.js';

/**
 * @typedef {object} PluginOptions
 * @property {string} publicDir The folder that the site copies to its root. Files go to `fxlens/` in it.
 * @property {string} [base] The URL at which that folder is served; by default `/`.
 * @property {boolean} [stackTraces] Publish the nodes' stack traces, which hold paths and source lines.
 */

/**
 * @typedef {object} Embed
 * @property {Record<string, string>} element The attributes of `<fx-lens>`.
 * @property {Record<string, string>} fallback The attributes of the `<img>` inside it.
 */

const GRAPH_FILE = /\.(pt2|pt|pkl|gpickle|json|json\.gz|log|txt|py)$/i;
const REMOTE_URL = /^([a-z][a-z\d+.-]*:|\/\/)/i;
const SETTINGS = ['compare', 'program', 'module', 'depth', 'direction', 'theme', 'panels', 'height'];

const COMMAND = fileURLToPath(new URL('../dist/cli.cjs', import.meta.url));

/** Sites render a page several times over. @type {Map<string, { embed: Embed, files: string[] }>} */
const published = new Map();

/**
 * markdown-it cannot wait for a promise, so the work is done by the command, in a process of its own.
 * @param {string[]} args
 * @param {string[]} inputs the files that the result depends on
 * @returns {Embed}
 */
function runEmbed(args, inputs) {
  const key = JSON.stringify([
    args,
    inputs.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs),
  ]);
  const known = published.get(key);
  if (known?.files.every((path) => existsSync(path))) return known.embed;
  const { status, stdout, stderr, error } = spawnSync(process.execPath, [COMMAND, 'embed', ...args], {
    encoding: 'utf8',
  });
  if (status !== 0) throw error ?? new Error(stderr.trim());
  const { files, element, fallback } = JSON.parse(stdout);
  published.set(key, { embed: { element, fallback }, files });
  return { element, fallback };
}

/**
 * Publishes the script at once, since a site lists its public folder before it renders any page.
 * @param {PluginOptions} options
 * @returns {(url: string, caption: string, page?: string) => Embed | undefined} given an image of the
 *   Markdown file `page`; undefined when the image is no local graph file
 */
export function createImageEmbedder(options) {
  if (!options?.publicDir) throw new TypeError('fxlens: the plugin needs the option publicDir');
  const publicDir = resolve(options.publicDir);
  const outDir = join(publicDir, 'fxlens');
  const outUrl = `${(options.base ?? '/').replace(/\/$/, '')}/fxlens/`;
  mkdirSync(outDir, { recursive: true });
  writeFileSync(join(outDir, 'fxlens.js'), elementScript(needsWholeCore(readdirSync(outDir))));

  return (url, caption, page) => {
    const [, path, query] = /** @type {string[]} */ (/^([^?]*)\??(.*)$/s.exec(url));
    if (REMOTE_URL.test(url) || !GRAPH_FILE.test(path)) return undefined;
    const locate = (/** @type {string} */ link) =>
      link.startsWith('/') ? join(publicDir, link) : resolve(dirname(page ?? ''), link);
    try {
      const file = locate(decodeURIComponent(path));
      // Two pages may show files of one name, or one file in two ways.
      const identity = createHash('sha256').update(`${relative(publicDir, file)}?${query}`);
      const name = `${basename(file, extname(file))}-${identity.digest('hex').slice(0, 8)}`;
      const inputs = [file];
      const args = [file, '--json', `--out-dir=${outDir}`, `--url=${outUrl}`, `--name=${name}`];
      for (const [setting, value] of new URLSearchParams(query)) {
        if (!SETTINGS.includes(setting)) {
          throw new Error(`"${setting}" is not one of the settings ${SETTINGS.join(', ')}`);
        }
        if (setting === 'compare') inputs.push(locate(value));
        args.push(`--${setting}=${setting === 'compare' ? locate(value) : value}`);
      }
      if (caption) args.push(`--caption=${caption}`);
      if (options.stackTraces) args.push('--stack-traces');
      return runEmbed(args, inputs);
    } catch (error) {
      const place = page ? ` in ${page}` : '';
      throw new Error(`Cannot embed ${url}${place}: ${/** @type {Error} */ (error).message}`, {
        cause: error,
      });
    }
  };
}
