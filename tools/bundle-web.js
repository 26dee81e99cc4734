// Builds what runs in a browser. Each script carries its styles, its worker and its WASM, so that it works
// from any origin, from file:// and under any bundler.
import { cpSync, copyFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { packedWasm } from './inline-wasm.js';
import { ToolError, root } from './system.js';

/** @param {import('esbuild').BuildOptions} options */
async function bundle(options) {
  const { build } = await import('esbuild');
  const target = ['chrome120', 'firefox125', 'safari17.5'];
  const result = await build({ absWorkingDir: root, bundle: true, minify: true, target, ...options }).catch(
    () => {
      throw new ToolError('The viewer could not be bundled.');
    },
  );
  return result.outputFiles?.[0].text;
}

/**
 * @param {string} outfile
 * @param {'iife' | 'esm'} format
 * @param {{wasm: string, isFull: boolean}} core its packed WASM, and whether that is the whole core
 */
async function bundleElement(outfile, format, { wasm, isFull }) {
  const define = { 'import.meta.url': '""' };
  const [workerSource, css] = await Promise.all([
    bundle({ entryPoints: ['web/worker/worker.js'], write: false, define }),
    bundle({ entryPoints: ['web/styles/index.css'], write: false }),
  ]);
  const contents = `
    export const workerSource = ${JSON.stringify(workerSource)};
    export const css = ${JSON.stringify(css)};
    export const packedWasm = "${wasm}";
    export const ownSource = () => '(' + fxlensBundle + ')();';`;
  await bundle({
    entryPoints: ['web/element.js'],
    outfile,
    format,
    define,
    conditions: isFull ? [] : ['read-only'],
    plugins: [
      {
        name: 'inlined',
        setup: (build) => build.onLoad({ filter: /web[\\/]inlined\.js$/ }, () => ({ contents })),
      },
    ],
    // As a named function the script can give its own text to the HTML export, even from file://.
    ...(isFull && { banner: { js: '(function fxlensBundle(){' }, footer: { js: '})();' } }),
  });
}

/** @param {boolean} isQuick */
export async function bundleWeb(isQuick) {
  const readOnly = { wasm: packedWasm('dist/fxlens-embed.wasm', !isQuick), isFull: false };
  await Promise.all([
    bundleElement('dist/fxlens.js', 'iife', readOnly),
    bundleElement('dist/element.js', 'esm', readOnly),
    bundleElement('dist/fxlens-full.js', 'iife', { wasm: packedWasm('dist/fxlens.wasm'), isFull: true }),
  ]);
  const page = join(root, 'dist/viewer');
  rmSync(page, { recursive: true, force: true });
  cpSync(join(root, 'web/page'), page, { recursive: true });
  copyFileSync(join(root, 'dist/fxlens-full.js'), join(page, 'fxlens.js'));
}
