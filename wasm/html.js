import { elementScript } from './element-script.js';
import { htmlPage, needsWholeCore, payloadExtension } from './html-page.js';

/** @type {import('./formats.js').HostFormat['render']} */
export function renderHtml(model, options) {
  const extensions = [model, options.other ?? model].map(payloadExtension);
  return htmlPage(model, elementScript(needsWholeCore(extensions)), options);
}
