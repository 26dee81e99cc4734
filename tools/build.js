// Builds dist/, or with --native or --sanitize the core and the programs of tests/native/.
// --quick builds dist/ with little optimization, for the edit-test loop.
import { chmodSync, copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { bundleWeb } from './bundle-web.js';
import { compile } from './compile.js';
import { bundleApi, generateTypes } from './package.js';
import { ToolError, installNodeModules, main, root } from './system.js';

// One CommonJS file starts much sooner than a tree of ES modules.
async function bundleCommand() {
  const { build } = await import('esbuild');
  const outfile = join(root, 'dist/cli.cjs');
  await build({
    entryPoints: [join(root, 'cli/main.js')],
    outfile,
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node26',
    packages: 'external',
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: "'use strict';\nconst bundleUrl = require('node:url').pathToFileURL(__filename).href;" },
  }).catch(() => {
    throw new ToolError('The command could not be bundled.');
  });
  chmodSync(outfile, 0o755);
}

await main(async () => {
  const flag = /** @type {const} */ ({ type: 'boolean' });
  const { values, positionals: targets } = parseArgs({
    options: { quick: flag, native: flag, sanitize: flag },
    allowPositionals: true,
  });
  if (values.native) compile('native', targets);
  if (values.sanitize) compile('sanitize', targets);
  if (!values.quick && (values.native || values.sanitize)) return;

  installNodeModules();
  const full = compile(values.quick ? 'quick' : 'wasm');
  const readOnly = values.quick ? full : compile('embed');
  mkdirSync(join(root, 'dist'), { recursive: true });
  copyFileSync(join(full, 'fxlens.wasm'), join(root, 'dist/fxlens.wasm'));
  copyFileSync(join(readOnly, 'fxlens.wasm'), join(root, 'dist/fxlens-embed.wasm'));
  await bundleCommand();
  await bundleWeb(Boolean(values.quick));
  if (values.quick) return;
  await bundleApi();
  generateTypes();
});
