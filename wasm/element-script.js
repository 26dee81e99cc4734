import { readFileSync } from 'node:fs';

/** The text of the classic script that defines `<fx-lens>`. */
export const elementScript = () => readFileSync(new URL('../dist/fxlens.js', import.meta.url), 'utf8');
