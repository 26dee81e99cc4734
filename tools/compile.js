// The configurations of the C core, each a CMake build in its own folder under build/.
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { delimiter, join } from 'node:path';
import { librarySources } from './libraries.js';
import { CLANG_VERSION, ToolError, cache, condaPrefix, findProgram, program, root, run } from './system.js';

const EMSCRIPTEN_VERSION = '4.0.9';
// conda-forge's Emscripten comes with a Binaryen that is too old to optimize its output.
const BINARYEN_VERSION = '121';
const EMSCRIPTEN_FOLDER = `emscripten-${EMSCRIPTEN_VERSION}`;

const CONFIGURATIONS = {
  wasm: { emscripten: true, options: ['-DCMAKE_BUILD_TYPE=Release'] },
  embed: { emscripten: true, options: ['-DCMAKE_BUILD_TYPE=MinSizeRel', '-DFXLENS_READ_ONLY=ON'] },
  quick: { emscripten: true, options: ['-DCMAKE_BUILD_TYPE=Quick'] },
  native: { emscripten: false, options: ['-DCMAKE_BUILD_TYPE=RelWithDebInfo', '-DFXLENS_TESTS=ON'] },
  sanitize: { emscripten: false, options: ['-DCMAKE_BUILD_TYPE=Sanitize', '-DFXLENS_TESTS=ON'] },
  coverage: { emscripten: true, options: ['-DCMAKE_BUILD_TYPE=Coverage'] },
  fuzz: {
    emscripten: false,
    options: ['-DCMAKE_BUILD_TYPE=Fuzz', `-DCMAKE_C_COMPILER=clang-${CLANG_VERSION}`],
  },
};

/** @returns {Record<string, string>} the variables that make Emscripten work */
function emscriptenEnvironment() {
  if (findProgram('emcc')) return {};
  try {
    const prefix = condaPrefix(EMSCRIPTEN_FOLDER, [`emscripten=${EMSCRIPTEN_VERSION}`]);
    return {
      PATH: join(prefix, 'bin') + delimiter + process.env.PATH,
      EM_BINARYEN_ROOT: condaPrefix(`binaryen-${BINARYEN_VERSION}`, [`binaryen=${BINARYEN_VERSION}`]),
    };
  } catch (error) {
    if (!(error instanceof ToolError)) throw error;
    throw new ToolError(`${error.message}\nOr install Emscripten ${EMSCRIPTEN_VERSION}, with emcc on PATH.`);
  }
}

/**
 * Brings a configuration up to date.
 * @param {keyof typeof CONFIGURATIONS} name
 * @param {string[]} [targets] CMake targets; by default all
 * @returns {string} the build folder
 */
export function compile(name, targets = []) {
  const { emscripten, options } = CONFIGURATIONS[name];
  const isOptimized = name === 'wasm' || name === 'embed';
  const folder = join(root, 'build', name);
  const cmake = findProgram('cmake');
  if (!cmake) throw new ToolError('Put CMake 4.4 or later on PATH, and try again.');
  if (!emscripten && !findProgram('cc'))
    throw new ToolError('Put GCC 16 or later on PATH as cc, and try again.');
  const hasNinja = Boolean(findProgram('ninja'));
  if (!hasNinja) program('make');
  const env = {
    ...process.env,
    ...(emscripten && emscriptenEnvironment()),
    CCACHE_BASEDIR: root,
    CCACHE_NOHASHDIR: '1',
  };
  const configure = [
    ...['-S', root, '-B', folder, '-G', hasNinja ? 'Ninja' : 'Unix Makefiles', ...options],
    '-DFXLENS_WERROR=ON',
    // Only in the Emscripten that we install is it known which clang is its own.
    ...(isOptimized && !findProgram('emcc')
      ? [`-DFXLENS_CLANG=${join(cache, EMSCRIPTEN_FOLDER, 'bin/clang')}`]
      : []),
    ...(findProgram('ccache') ? ['-DCMAKE_C_COMPILER_LAUNCHER=ccache'] : []),
    ...Object.entries(librarySources()).map(
      ([library, source]) => `-DFETCHCONTENT_SOURCE_DIR_${library.toUpperCase()}=${source}`,
    ),
  ];
  const stamp = join(folder, 'configured-with');
  if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== configure.join('\n')) {
    rmSync(folder, { recursive: true, force: true });
    if (emscripten) run('emcmake', [cmake, ...configure], { env, stdio: 'pipe' });
    else run(cmake, configure, { env, stdio: 'pipe' });
    writeFileSync(stamp, configure.join('\n'));
  }
  const jobs = String(availableParallelism());
  const only = targets.length > 0 ? ['--target', ...targets] : [];
  try {
    run(cmake, ['--build', folder, '-j', jobs, ...only], {
      env,
      stdio: process.stderr.isTTY ? [0, 2, 2] : 'pipe',
    });
  } catch (error) {
    // Progress lines and whole command lines would bury the diagnostics.
    throw new ToolError(
      /** @type {Error} */ (error).message.replace(/^(\[\d+\/\d+\]|-- |: &&|ccache ).*\n/gm, ''),
    );
  }
  return folder;
}
