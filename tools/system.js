// Running programs, and installing the ones that are missing from Debian or conda-forge.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

export const root = dirname(import.meta.dirname);
export const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fxlens');

/** Of the native clang tools: the linters and the fuzzer. */
export const CLANG_VERSION = 22;

/** A failure whose message says all there is to say. */
export class ToolError extends Error {}

/**
 * Runs a script's work, and reports a ToolError as one line.
 * @param {() => unknown} work
 */
export async function main(work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    console.error(error.message);
    process.exitCode = 1;
  }
}

/**
 * Runs a program to its end. Its output goes to standard error, which keeps `npm pack --json` readable.
 * @param {string} program
 * @param {string[]} args
 * @param {import('node:child_process').SpawnSyncOptions} [options]
 * @returns {string} standard output, when `options.stdio` captures it
 */
export function run(program, args, options = {}) {
  const result = spawnSync(program, args, { cwd: root, stdio: [0, 2, 2], maxBuffer: 2 ** 28, ...options });
  if (result.status !== 0) {
    const output = `${result.stdout ?? ''}${result.stderr ?? ''}`;
    throw new ToolError(
      `${output}${program} failed: ${result.error?.message ?? result.signal ?? result.status}`,
    );
  }
  return String(result.stdout ?? '');
}

/**
 * @param {string} name
 * @returns {string | undefined} the program's path, if it is on PATH
 */
export function findProgram(name) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/**
 * @param {string} folder relative to the repository
 * @param {RegExp} pattern
 * @returns {string[]} the matching files below it, relative to the repository
 */
export function listFiles(folder, pattern) {
  return readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => pattern.test(path))
    .sort();
}

/**
 * Installs those of the Debian packages that are missing.
 * @param {...string} packages
 */
export function installDebian(...packages) {
  if (!findProgram('apt-get')) {
    throw new ToolError(
      `Install your system's equivalent of Debian's ${packages.join(', ')}, and try again.`,
    );
  }
  const status = (/** @type {string} */ name) =>
    String(spawnSync('dpkg-query', ['-W', '-f=${db:Status-Status}', name]).stdout);
  const missing = packages.filter((name) => status(name) !== 'installed');
  if (missing.length === 0) return;
  console.error(`Installing ${missing.join(', ')} with apt-get`);
  // Test files run side by side, and apt-get refuses to wait for another's update.
  mkdirSync(cache, { recursive: true });
  const asRoot = process.getuid?.() === 0 ? [] : ['sudo'];
  const aptGet = [
    join(cache, 'apt.lock'),
    ...asRoot,
    'env',
    'DEBIAN_FRONTEND=noninteractive',
    'apt-get',
    '-qq',
  ];
  try {
    run('flock', [...aptGet, 'update']);
    run('flock', [...aptGet, 'install', '--no-install-recommends', ...missing], { stdio: [0, 'ignore', 2] });
  } catch {
    throw new ToolError(`Run "sudo apt-get install ${missing.join(' ')}", and try again.`);
  }
}

/**
 * @param {string} name
 * @param {string} [debianPackage] installed if the program is not on PATH
 * @returns {string} the program's path
 */
export function program(name, debianPackage = name) {
  if (!findProgram(name)) installDebian(debianPackage);
  return findProgram(name) ?? name;
}

/**
 * @param {string} name of a folder in the cache
 * @param {string[]} packages from conda-forge, installed there on first use
 * @returns {string} the folder
 */
export function condaPrefix(name, packages) {
  const prefix = join(cache, name);
  // A prefix cannot be moved into place, so a marker tells an interrupted installation from a whole one.
  const unfinished = `${prefix}.unfinished`;
  if (existsSync(prefix) && !existsSync(unfinished)) return prefix;
  const installer = ['micromamba', 'mamba', 'conda'].map(findProgram).find(Boolean);
  if (!installer) {
    throw new ToolError(
      `${packages.join(' ')} must be installed from conda-forge: put micromamba, mamba or conda on PATH, ` +
        'and try again.',
    );
  }
  console.error(`Installing ${packages.join(' ')} into ${prefix}`);
  mkdirSync(cache, { recursive: true });
  writeFileSync(unfinished, '');
  rmSync(prefix, { recursive: true, force: true });
  run(installer, ['create', '-qy', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...packages]);
  rmSync(unfinished);
  return prefix;
}

/** Installs the npm dependencies of a fresh clone. */
export function installNodeModules() {
  if (!existsSync(join(root, 'node_modules', 'esbuild')))
    run('npm', ['ci', '--ignore-scripts', '--include=dev']);
}
