import { mkdirSync, readdirSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { elementScript } from '../../wasm/element-script.js';
import {
  PICTURE_SETTINGS,
  graphPayload,
  needsWholeCore,
  settingsOf,
  startTag,
} from '../../wasm/html-page.js';
import { withPlainErrors } from '../../wasm/platform-node.js';
import { UsageError } from '../command.js';
import { concerning, withModel } from '../input.js';
import { writeWhole } from '../output.js';
import { inert, print, printJson, warn } from '../terminal.js';

/** @import { Model } from '../../wasm/model.js' */

const SCRIPT_NAME = 'fxlens.js';

/** @param {string} path A path, a URL, or `-`. */
const labelOf = (path) => (path === '-' ? 'model' : basename(path.replace(/^(\w+:\/\/[^?#]*).*/, '$1')));

/** @param {string} first @param {string} second */
function isSameFile(first, second) {
  const [a, b] = [first, second].map((path) => statSync(path, { throwIfNoEntry: false }));
  return a && b && a.dev === b.dev && a.ino === b.ino;
}

/**
 * Makes every file before any is written, so that a failure leaves the folder as it was.
 * @param {Model} model
 * @param {Model | undefined} other
 * @param {string} name
 * @param {Record<string, any>} flags
 */
async function makeFiles(model, other, name, flags) {
  const { program, compare } = flags;
  /** @param {Model} each @param {string} stem */
  const payload = async (each, stem) => {
    const options = { program, stackTraces: flags['stack-traces'], onNotice: warn };
    const { bytes, extension } = await graphPayload(each, options);
    return { name: `${stem}.${extension}`, bytes };
  };
  const picture = await model.export('svg', { ...settingsOf(flags, PICTURE_SETTINGS), program, other });
  return {
    graph: await payload(model, name),
    compared: other && (await concerning(compare, () => payload(other, `${name}.compared`))),
    picture: { name: `${name}.svg`, bytes: picture },
  };
}

/** @type {import('../command.js').Command} */
export default {
  usage: 'IN --out-dir DIR',
  operands: [1, 1],
  description: 'Write the files that show a live graph on a static site, and print the HTML for them',
  options: {
    'out-dir': { type: 'string', value: 'DIR', help: 'Where the graph, its picture and the script go' },
    url: { type: 'string', value: 'URL', help: 'Where the page finds DIR; by default, beside itself' },
    name: { type: 'string', value: 'NAME', help: "What to call the files; by default, IN's name" },
    caption: { type: 'string', value: 'TEXT', help: "The title, and the picture's alternative text" },
    compare: { type: 'string', value: 'FILE', help: 'Show the change from IN to this file' },
    program: { type: 'string', value: 'NAME', help: 'Which program of a package' },
    module: { type: 'string', value: 'PATH', help: 'Draw only this module' },
    depth: { type: 'string', value: 'N', help: 'How many levels of modules are open, or all' },
    direction: { type: 'string', value: 'WAY', help: 'down or right' },
    theme: { type: 'string', value: 'NAME', help: "light or dark; by default, the site's" },
    panels: { type: 'string', value: 'LIST', help: "The element's panels, or none" },
    height: { type: 'string', value: 'SIZE', help: 'In pixels, or any CSS length' },
    'stack-traces': { type: 'boolean', help: 'Publish stack traces, which hold paths and source lines' },
    json: { type: 'boolean', help: 'Print the files and the attributes as JSON' },
  },
  details: 'The graph is written without weights, sample inputs or extra files.',
  async run([input], flags) {
    const { 'out-dir': folder, url = '', compare, caption } = flags;
    if (!folder) throw new UsageError('--out-dir is missing');
    const name = flags.name ?? labelOf(input).replace(/(?<=.)\.\w+(\.gz)?$/, '');
    if (!name || basename(name) !== name) throw new UsageError('--name takes a file name, without a folder');

    const made = await withModel(input, async (model) => {
      if (compare === undefined) return makeFiles(model, undefined, name, flags);
      return withModel(compare, (other) => concerning(input, () => makeFiles(model, other, name, flags)));
    });
    const files = Object.values(made).flatMap((file) =>
      file ? { ...file, path: join(folder, file.name) } : [],
    );
    await concerning(folder, () => withPlainErrors(() => mkdirSync(folder, { recursive: true })));
    // All the graphs of a folder share its script.
    const isWhole = needsWholeCore([...readdirSync(folder), ...files.map((file) => file.name)]);
    const script = { name: SCRIPT_NAME, bytes: Buffer.from(elementScript(isWhole)) };
    files.push({ ...script, path: join(folder, script.name) });
    const lost = files.find(({ path }) => [input, compare ?? input].some((each) => isSameFile(each, path)));
    if (lost) throw new UsageError(`this would overwrite the input ${lost.path}; choose another --name`);
    for (const { path, bytes } of files) await writeWhole(path, (write) => write(bytes));

    const urlOf = (/** @type {{ name: string }} */ file) =>
      url.replace(/[^/]$/, '$&/') + encodeURIComponent(file.name);
    const element = {
      src: urlOf(made.graph),
      label: caption && !compare ? caption : labelOf(input),
      ...(made.compared && { compare: urlOf(made.compared), 'compare-label': labelOf(compare) }),
      ...settingsOf(flags, [...PICTURE_SETTINGS, 'panels', 'height']),
    };
    const fallback = {
      src: urlOf(made.picture),
      alt: caption ?? `The graph of ${labelOf(input)}`,
      loading: 'lazy',
    };
    if (flags.json) return printJson({ files: files.map(({ path }) => path), element, fallback });
    print(`${inert(startTag('script', { src: urlOf(script), defer: '' }))}</script>\n`);
    print(`${inert(startTag('fx-lens', element) + startTag('img', fallback))}</fx-lens>\n`);
  },
};
