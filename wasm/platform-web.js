// What differs in a browser. See platform-node.js.

/** @param {import('./core.js').WasmSource} [wasm] */
export async function compileWasm(wasm = new URL('../dist/fxlens.wasm', import.meta.url)) {
  if (wasm instanceof WebAssembly.Module) return wasm;
  // Not compileStreaming, which fails on hosts that do not know the module's media type.
  const bytes = wasm instanceof URL ? await (await fetch(wasm)).arrayBuffer() : wasm;
  return WebAssembly.compile(/** @type {BufferSource} */ (bytes));
}

/** @type {(input: string | URL) => undefined} */
export const openPath = () => undefined;

/** @type {import('./formats.js').HostFormat[]} */
export const hostFormats = [];
