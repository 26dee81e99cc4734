import { elementScript } from './element-script.js';
import { htmlPage } from './html-page.js';

/** @type {import('./formats.js').HostFormat['render']} */
export const renderHtml = (model, options) => htmlPage(model, elementScript(), options);
