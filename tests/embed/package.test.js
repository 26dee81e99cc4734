// The package as a user gets it: installed in an empty folder outside the checkout.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { root } from '../../tools/system.js';
import { example, folderWith, host, output, seeGraph, visit, writeFiles } from './support.js';

const tool = (name) => join(root, 'node_modules/.bin', name);

const TYPESCRIPT_PROGRAM = `
import { load, diff, FxlensError, type Model } from 'fxlens';
import { FxLensElement } from 'fxlens/element';
import markdownIt from 'fxlens/markdown-it';
import remark from 'fxlens/remark';

const model: Model = await load('gpt.pt2');
const operators: Record<string, number> = model.info().graphs[0].operators;
const canonical = model.canonicalize({ matchTorch: false });
const bytes: Uint8Array = await canonical.export('json');
await diff(model, canonical);
const failure = await load(new Uint8Array(3)).catch((error: unknown) => error instanceof FxlensError);
console.log(operators['torch.ops.aten.linear.default'], bytes.length > 0, failure, typeof markdownIt);
model.dispose();

export function neverCalled(element: FxLensElement) {
  // @ts-expect-error
  void load(42);
  // @ts-expect-error
  model.nothing();
  // @ts-expect-error
  element.nothing();
  // @ts-expect-error
  remark({ base: '/' });
}`;

const USES_API = `
import { load } from 'fxlens';
const counted = load(SOURCE).then((model) => model.info().graphs[0].operators['torch.ops.aten.linear.default']);`;

const WEB_APP = {
  'index.html':
    '<!doctype html><link rel="icon" href="data:,"><script type="module" src="./main.js"></script><fx-lens src="gpt.pt2"></fx-lens>',
  'main.js': `import 'fxlens/element';
    ${USES_API.replace('SOURCE', "new URL('gpt.pt2', location.href)")}
    window.counted = counted;`,
  'public/gpt.pt2': readFileSync(example),
};

/** The working tree's sources, without build products. */
function copyOfSources(t) {
  const folder = folderWith(t);
  const paths = output(root, 'git', 'ls-files', '-co', '--exclude-standard').split('\n').filter(Boolean);
  for (const path of paths.filter((each) => existsSync(join(root, each)))) {
    cpSync(join(root, path), join(folder, path));
  }
  return folder;
}

function install(t, specifier, ...environment) {
  const folder = folderWith(t, { 'package.json': '{"type": "module"}', 'gpt.pt2': readFileSync(example) });
  output(folder, 'env', ...environment, 'npm', 'install', '--prefer-offline', specifier);
  return folder;
}

async function checkInstallation(t, folder) {
  const command = join(folder, 'node_modules/.bin/fxlens');

  await t.test('info and convert', () => {
    assert.match(output(folder, command, 'info', 'gpt.pt2'), /linear/);
    output(folder, command, 'convert', 'gpt.pt2', 'out.json');
    assert.ok(JSON.parse(readFileSync(join(folder, 'out.json'))).graph_module.graph.nodes.length > 50);
    output(folder, command, 'convert', 'gpt.pt2', 'out.html');
    output(folder, command, 'embed', 'gpt.pt2', '--out-dir', 'out');
    assert.ok(existsSync(join(folder, 'out/fxlens.js')));
  });

  await t.test('view', async (t) => {
    const server = spawn(command, ['view', 'gpt.pt2', '--no-open'], { cwd: folder, stdio: [0, 'pipe', 2] });
    t.after(() => server.kill());
    const [line] = await once(createInterface(server.stdout), 'line', {
      signal: AbortSignal.timeout(30_000),
    });
    const { page } = await visit(t, /http:\S+/.exec(line)[0]);
    await seeGraph(page.locator('fx-lens'));
  });

  await t.test('a strict TypeScript program', () => {
    writeFiles(folder, { 'program.ts': TYPESCRIPT_PROGRAM });
    output(folder, tool('tsc'), '--strict', '--target', 'es2022', '--module', 'nodenext', 'program.ts');
    assert.equal(output(folder, process.execPath, 'program.js'), '17 true true function\n');
  });
}

test('the tarball', async (t) => {
  // Packing would build dist/ anew under the other tests' feet, so it takes a copy of the built one.
  const sources = copyOfSources(t);
  cpSync(join(root, 'dist'), join(sources, 'dist'), { recursive: true });
  output(sources, 'npm', 'pkg', 'delete', 'scripts.prepare');
  const tarball = join(sources, output(sources, 'npm', 'pack', '--silent').trim());
  const cache = folderWith(t);
  const folder = install(t, tarball, `XDG_CACHE_HOME=${cache}`);
  assert.ok(!existsSync(join(cache, 'fxlens')), 'no compiler is installed');
  for (const name of ['LICENSE', 'THIRD-PARTY-NOTICES.md', 'CHANGELOG.md']) {
    assert.ok(existsSync(join(folder, 'node_modules/fxlens', name)), name);
  }
  await checkInstallation(t, folder);

  async function checkWebApp(t, url) {
    const { page, errors } = await visit(t, url);
    await seeGraph(page.locator('fx-lens'));
    assert.equal(await page.evaluate(() => window.counted), 17);
    assert.deepEqual(errors, []);
  }
  writeFiles(folder, WEB_APP);

  await t.test('a Vite build', async (t) => {
    output(folder, tool('vite'), 'build');
    await checkWebApp(t, await host(t, join(folder, 'dist'), { base: '/' }));
  });

  await t.test("Vite's development server", async (t) => {
    const { createServer } = await import('vite');
    const vite = await createServer({
      root: folder,
      logLevel: 'silent',
      server: { host: '127.0.0.1', port: 0 },
    });
    t.after(() => vite.close());
    await checkWebApp(t, (await vite.listen()).resolvedUrls.local[0]);
  });

  await t.test('an esbuild bundle for browsers', async (t) => {
    output(folder, tool('esbuild'), 'main.js', '--bundle', '--outdir=public');
    writeFiles(folder, { 'public/index.html': WEB_APP['index.html'] });
    await checkWebApp(t, await host(t, join(folder, 'public')));
  });

  await t.test('an esbuild bundle for Node', (t) => {
    writeFiles(folder, {
      'script.js': `${USES_API.replace('SOURCE', 'process.argv[2]')} counted.then(console.log);`,
    });
    const bundle = join(folderWith(t), 'bundle.cjs');
    output(folder, tool('esbuild'), 'script.js', '--bundle', '--platform=node', `--outfile=${bundle}`);
    assert.equal(output(folder, process.execPath, bundle, example), '17\n');
  });
});

test('a git URL', async (t) => {
  const sources = copyOfSources(t);
  output(sources, 'git', 'init');
  output(sources, 'git', 'add', '.');
  output(
    sources,
    'git',
    '-c',
    'user.name=test',
    '-c',
    'user.email=test@example.invalid',
    'commit',
    '-m',
    'All',
  );
  await checkInstallation(t, install(t, `git+file://${sources}`));
});
