// tools/bundle-web.js replaces this module, so that a bundle needs no file beside it.

/** The source of worker/worker.js, bundled. */
export const workerSource = '';

/** The WASM, gzipped, in base64. */
export const packedWasm = '';

/** @type {() => string} the text of the bundle itself, in the edition that exports */
export const ownSource = () => '';

/** styles/index.css, bundled. */
export const css = '';
