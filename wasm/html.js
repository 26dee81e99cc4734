import { elementScript } from './element-script.js';
import { htmlPage, needsWholeCore, payloadExtension } from './html-page.js';

/** @type {import('./formats.js').HostFormat['render']} */
export function renderHtml(model, options) {
  const isWhole = Boolean(options.other) || needsWholeCore([payloadExtension(model)]);
  return htmlPage(model, elementScript(isWhole), options);
}
