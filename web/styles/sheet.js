import { css } from '../inlined.js';

/** @type {CSSStyleSheet | undefined} */
let sheet;

/** One sheet for all elements. A constructed sheet needs no exception in a Content-Security-Policy. */
export function styleSheet() {
  if (!sheet) (sheet = new CSSStyleSheet()).replaceSync(css);
  return sheet;
}
