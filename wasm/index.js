export { useWasm } from './core.js';
export { FxlensError } from './error.js';
export { formats } from './formats.js';
export { Model, diff, load } from './model.js';
export { View } from './view.js';

/** @typedef {import('./formats.js').Format} Format */
/** @typedef {import('./source.js').Input} Input */
/** @typedef {import('./types.js').ExportOptions} ExportOptions */
/** @typedef {import('./types.js').Info} Info */
/** @typedef {import('./types.js').Signature} Signature */
/** @typedef {import('./analysis-types.js').Check} Check */
/** @typedef {import('./analysis-types.js').Diff} Diff */
/** @typedef {import('./analysis-types.js').Stats} Stats */
