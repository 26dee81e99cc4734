// Graphs made fit to publish: the payload, the element's markup and the one-file page. It runs anywhere.

/** @import { Model } from './model.js' */
/** @import { Options } from './types.js' */

/** The element's attributes that choose the first picture, which the SVG writer takes as well. */
export const PICTURE_SETTINGS = ['module', 'depth', 'direction', 'theme'];

// The page can reach no network, whatever a file's text may say.
const POLICY =
  "default-src 'none'; script-src 'unsafe-inline' 'wasm-unsafe-eval'; style-src 'unsafe-inline'; " +
  'worker-src blob:; connect-src data: blob:; img-src data: blob:';

/** @param {string} text */
function escapeHtml(text) {
  return text.replace(/[&<>"'\n\r{}]/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** @param {string} name @param {Record<string, string>} attributes */
export function startTag(name, attributes) {
  const pairs = Object.entries(attributes).map(([key, value]) => ` ${key}="${escapeHtml(value)}"`);
  return `<${name}${pairs.join('')}>`;
}

/**
 * @param {Record<string, unknown>} options
 * @param {string[]} names
 * @returns {Record<string, string>} those of them that are set
 */
export function settingsOf(options, names) {
  return Object.fromEntries(
    names.flatMap((name) => (options[name] == null ? [] : [[name, `${options[name]}`]])),
  );
}

/**
 * A format that keeps the picture as it is, and can hold no weights.
 * @param {Model} model
 */
function payloadFormat(model) {
  const { format, graphs } = model.info();
  if (format === 'pt2' || format === 'json') return 'json';
  // Python text has no module stacks, and Entangle's pickles have no subgraphs.
  return format === 'fx-text' || graphs.some(({ subgraphs }) => subgraphs > 0) ? 'py' : 'gpickle';
}

/** @param {Model} model */
export const payloadExtension = (model) => `${payloadFormat(model)}.gz`;

/**
 * Whether a payload among these files is one that the read-only core cannot read.
 * @param {string[]} names
 */
export const needsWholeCore = (names) => names.some((name) => /\b(py|gpickle)\.gz$/.test(name));

/**
 * One program's graph, gzipped: no weights, no sample inputs, no extra files, and no stack traces unless
 * `stackTraces` is set.
 * @param {Model} model
 * @param {Options} options
 * @returns {Promise<{ bytes: Uint8Array, extension: string }>}
 */
export async function graphPayload(model, { program, stackTraces, dropMeta = [], signal, onNotice }) {
  const format = payloadFormat(model);
  // Entangle has a key of its own for paths, and a notice says so of a graph without it.
  const isEntangle = format === 'gpickle';
  const paths = stackTraces ? [] : isEntangle ? ['stack_trace', 'stack'] : ['stack_trace'];
  const dropped = [dropMeta, paths].flat().map(String);
  const graph = model.stream(format, {
    // In a comparison, it may name a program of the other file only.
    program: model.info().graphs.length > 1 ? program : undefined,
    dropMeta: dropped,
    signal,
    onNotice: isEntangle ? undefined : onNotice,
  });
  const gzip = new CompressionStream('gzip');
  const compressed = new Response(gzip.readable).arrayBuffer();
  // A failure that went through the response would lose its cause.
  await graph.pipeTo(/** @type {WritableStream<Uint8Array>} */ (gzip.writable), { preventAbort: true });
  return { bytes: new Uint8Array(await compressed), extension: `${format}.gz` };
}

/** @param {Uint8Array} bytes @param {string} mediaType */
function dataUrl(bytes, mediaType) {
  const CHUNK = 1 << 14;
  let binary = '';
  for (let at = 0; at < bytes.length; at += CHUNK)
    binary += String.fromCharCode(...bytes.subarray(at, at + CHUNK));
  return `data:${mediaType};base64,${btoa(binary)}`;
}

/**
 * A page that works offline. With the option `other`, it shows the change from `model` to that one.
 * @param {Model} model
 * @param {string} script The text of dist/fxlens.js.
 * @param {Options} options
 */
export async function htmlPage(model, script, options) {
  const { other, program, label = 'model', otherLabel = 'other' } = options;
  const settings = settingsOf(options, PICTURE_SETTINGS);
  const picture = await model.export('svg', { ...settings, program, other });
  const inline = async (/** @type {Model} */ each) =>
    dataUrl((await graphPayload(each, options)).bytes, 'application/gzip');
  const title = other ? `${label} → ${otherLabel}` : `${label}`;
  const element = {
    standalone: '',
    height: '100dvh',
    label: `${label}`,
    ...settings,
    src: await inline(model),
    ...(other && { 'compare-label': `${otherLabel}`, compare: await inline(other) }),
  };
  return new TextEncoder().encode(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<title>${escapeHtml(title)}</title>
<link rel="icon" href="data:,">
<style>body { margin: 0 } fx-lens > img { display: block; margin: auto; max-width: 100% }</style>
${startTag('fx-lens', element)}${startTag('img', { alt: title, src: dataUrl(picture, 'image/svg+xml') })}</fx-lens>
<script>${script}</script>
</html>
`);
}
