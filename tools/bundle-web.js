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
 * @param {Record<string, unknown>} values
 * @returns {import('esbuild').Plugin} one that puts them in place of web/inlined.js
 */
function inlining(values) {
  const contents = Object.entries(values).map(
    ([name, value]) => `export const ${name} = ${JSON.stringify(value)};`,
  );
  return {
    name: 'inlined',
    setup: (build) =>
      build.onLoad({ filter: /web[\\/]inlined\.js$/ }, () => ({ contents: contents.join('\n') })),
  };
}

export async function bundleWeb() {
  const [workerSource, css] = await Promise.all([
    bundle({ entryPoints: ['web/worker/worker.js'], write: false, define: { 'import.meta.url': '""' } }),
    bundle({ entryPoints: ['web/styles/index.css'], write: false }),
  ]);
  /** @type {(outfile: string, format: 'iife' | 'esm', wasm: string) => Promise<unknown>} */
  const element = (outfile, format, wasm) =>
    bundle({
      entryPoints: ['web/element.js'],
      outfile,
      format,
      plugins: [inlining({ workerSource, css, packedWasm: wasm })],
    });
  const readOnly = packedWasm('dist/fxlens-embed.wasm');
  await Promise.all([
    element('dist/fxlens.js', 'iife', readOnly),
    element('dist/element.js', 'esm', readOnly),
    element('dist/fxlens-full.js', 'iife', packedWasm('dist/fxlens.wasm')),
  ]);

  const page = join(root, 'dist/viewer');
  rmSync(page, { recursive: true, force: true });
  cpSync(join(root, 'web/page'), page, { recursive: true });
  copyFileSync(join(root, 'dist/fxlens-full.js'), join(page, 'fxlens.js'));
}
