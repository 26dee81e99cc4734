// Checks the named files and folders, or all: clang-format, clang-tidy, Prettier, ESLint and strict tsc.
// With --format it rewrites their layout instead.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { librarySources } from './libraries.js';
import { CLANG_VERSION, ToolError, installNodeModules, main, program, root, run } from './system.js';

const nodeTool = (/** @type {string} */ name) => join(root, 'node_modules/.bin', name);

/**
 * @param {string} tool
 * @param {string[]} args
 * @param {string[]} files
 */
function passes(tool, args, files) {
  return (
    files.length === 0 || spawnSync(tool, [...args, ...files], { cwd: root, stdio: 'inherit' }).status === 0
  );
}

/** @param {string[]} files */
function passesClangTidy(files) {
  if (files.length === 0) return true;
  const libraries = Object.values(librarySources()).flatMap((folder) => ['-isystem', folder]);
  const flags = [
    '-std=c23',
    '-Iinclude',
    '-Isrc',
    '-Wno-unknown-attributes',
    '-fno-caret-diagnostics',
    // The deep mode takes six times as long, and takes every arena array for one that may be empty.
    ...['-Xclang', '-analyzer-config', '-Xclang', 'mode=shallow'],
    ...libraries,
  ];
  const command = [program(`clang-tidy-${CLANG_VERSION}`), '--quiet', '{}', '--', ...flags];
  const { status } = spawnSync('xargs', ['-P', String(availableParallelism()), '-I', '{}', ...command], {
    cwd: root,
    input: files.join('\n'),
    stdio: ['pipe', 'inherit', 'inherit'],
  });
  return status === 0;
}

/** @param {string[]} [only] the files whose errors count; tsc always checks the whole program */
function passesTypeCheck(only) {
  if (only?.length === 0) return true;
  if (!only) return passes(nodeTool('tsc'), ['-p'], ['.']);
  const { stdout } = spawnSync(nodeTool('tsc'), ['-p', '.'], { cwd: root, encoding: 'utf8' });
  const errors = stdout
    .split(/^(?=\S)/m)
    .filter((error) => only.some((file) => error.startsWith(`${file}(`)));
  process.stdout.write(errors.join(''));
  return errors.length === 0;
}

await main(() => {
  const { values, positionals } = parseArgs({
    options: { format: { type: 'boolean' } },
    allowPositionals: true,
  });
  installNodeModules();
  const files = run('git', ['ls-files', '-co', '--exclude-standard', '--', ...positionals], { stdio: 'pipe' })
    .split('\n')
    .filter((file) => existsSync(join(root, file)));
  const c = files.filter((file) => /\.[ch]$/.test(file));
  const scripts = files.filter((file) => /\.[cm]?js$/.test(file));
  const styled = files.filter((file) => /\.([cm]?js|ts|css)$/.test(file));

  const results = {
    'clang-format': passes(
      program(`clang-format-${CLANG_VERSION}`),
      values.format ? ['-i'] : ['--dry-run', '-Werror'],
      c,
    ),
    Prettier: passes(
      nodeTool('prettier'),
      ['--log-level=warn', values.format ? '--write' : '--check'],
      styled,
    ),
    ...(!values.format && {
      ESLint: passes(nodeTool('eslint'), ['--max-warnings=0'], scripts),
      tsc: passesTypeCheck(positionals.length > 0 ? scripts : undefined),
      'clang-tidy': passesClangTidy(c.filter((file) => file.endsWith('.c'))),
    }),
  };
  const failed = Object.entries(results).flatMap(([tool, passed]) => (passed ? [] : [tool]));
  if (failed.length > 0) throw new ToolError(`Failed: ${failed.join(', ')}.`);
});
