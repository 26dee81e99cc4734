// tools/bundle-web.js replaces this module, so that a bundle needs no file beside it.

/** The source of worker/worker.js, bundled. */
export const workerSource = '';

/** The WASM, gzipped, in base64. */
export const packedWasm = '';

/** @type {(() => string) | undefined} the text of the bundle itself, if it is a classic script with the whole core */
export const ownSource = undefined;

/** styles/index.css, bundled. */
export const css = '';
