import { readFileSync } from 'node:fs';

/**
 * The text of a classic script that defines `<fx-lens>`.
 * @param {boolean} isWhole whether it needs the whole core, not the read-only one
 */
export const elementScript = (isWhole) =>
  readFileSync(new URL(isWhole ? '../dist/fxlens-full.js' : '../dist/fxlens.js', import.meta.url), 'utf8');
