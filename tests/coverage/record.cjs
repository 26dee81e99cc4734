// Preloaded into each Node process of a coverage run. Emscripten has no runtime for Clang's --coverage, so this stands
// in for it, and saves the counters of each instance as JSON when its process ends.
const { randomUUID } = require('node:crypto');
const { rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { instantiate } = WebAssembly;
const folder = process.env.FXLENS_COUNTERS;

WebAssembly.instantiate = async (module, imports) => {
  if (!imports?.host) return instantiate(module, imports);
  const writers = [];
  const files = {};
  let functions;
  const memory = () => instance.exports.memory.buffer;
  const runtime = {
    llvm_gcov_init: (write) => writers.push(write),
    llvm_gcda_start_file(name, version, checksum) {
      const rest = Buffer.from(memory(), name);
      functions = [];
      files[rest.toString('utf8', 0, rest.indexOf(0))] = { version, checksum, functions };
    },
    llvm_gcda_emit_function: (...identity) => functions.push({ identity }),
    llvm_gcda_emit_arcs(count, address) {
      functions.at(-1).counters = Array.from(new BigUint64Array(memory(), address, count), Number);
    },
    llvm_gcda_summary_info() {},
    llvm_gcda_end_file() {},
  };
  const instance = await instantiate(module, { ...imports, env: { ...imports.env, ...runtime } });
  process.on('exit', () => {
    for (const write of writers) instance.exports.__indirect_function_table.get(write)();
    const path = join(folder, randomUUID());
    try {
      writeFileSync(path, JSON.stringify(files));
    } catch {
      // Some tests run the command with no room on the disk.
      rmSync(path, { force: true });
    }
  });
  return instance;
};
