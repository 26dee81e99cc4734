// What the package holds for other people's tool chains: the API for bundlers, and the type declarations.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { elementScript } from '../wasm/element-script.js';
import { packedWasm } from './inline-wasm.js';
import { root, run } from './system.js';

/**
 * A bundler moves the code away from the files beside it, so this copy of the API carries them.
 * @param {'node' | 'web'} platform
 * @returns {import('esbuild').Plugin}
 */
function carryingFiles(platform) {
  const platformWithWasm = () => `
    import { compileWasm as compile } from './platform-${platform}.js';
    import { unpackWasm } from './unpack.js';
    export * from './platform-${platform}.js';
    export const compileWasm = async (wasm) => compile(wasm ?? (await unpackWasm('${packedWasm('dist/fxlens.wasm')}')));`;
  const script = (/** @type {boolean} */ isWhole) => JSON.stringify(elementScript(isWhole));
  return {
    name: 'carried',
    setup(build) {
      build.onResolve({ filter: /^#platform$/ }, ({ path }) => ({ path, namespace: 'carried' }));
      build.onLoad({ filter: /./, namespace: 'carried' }, () => ({
        contents: platformWithWasm(),
        resolveDir: join(root, 'wasm'),
      }));
      build.onLoad({ filter: /element-script\.js$/ }, () => ({
        contents: `export const elementScript = (isWhole) => isWhole ? ${script(true)} : ${script(false)};`,
      }));
    },
  };
}

export async function bundleApi() {
  const { build } = await import('esbuild');
  for (const platform of /** @type {const} */ (['node', 'web'])) {
    await build({
      absWorkingDir: root,
      entryPoints: ['wasm/index.js'],
      outfile: `dist/index-${platform}.js`,
      bundle: true,
      format: 'esm',
      platform: platform === 'node' ? 'node' : 'browser',
      packages: 'external',
      define: { 'import.meta.url': 'undefined' },
      plugins: [carryingFiles(platform)],
    });
  }
}

export function generateTypes() {
  run(join(root, 'node_modules/.bin/tsc'), ['-p', 'tools/tsconfig.types.json'], { stdio: 'pipe' });
  // Symbol.dispose is missing from the libraries that a project has by default.
  const reference = '/// <reference lib="esnext.disposable" />\n';
  const index = join(root, 'dist/types/wasm/index.d.ts');
  writeFileSync(index, reference + readFileSync(index, 'utf8'));
}
