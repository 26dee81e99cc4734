// Puts files through every operation in the native and in the WASM build, and compares the results.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { crc32 } from 'node:zlib';
import { nativeProgram } from '../../tools/native.js';
import { FxlensError, load } from '../../wasm/index.js';

async function using(handle, action) {
  try {
    return await action(handle);
  } finally {
    handle.dispose();
  }
}

/** The API gives a report parsed, so it is the native build's text that is parsed to compare. */
function perform(model, { kind, name, format, compares, options }) {
  const other = compares ? model : undefined;
  if (kind === 'export') return model.export(name, options);
  if (kind === 'report') return model.report(name, { ...options, other });
  if (kind === 'pass') return using(model.transform(name, options), (result) => result.export(format));
  return using(model.view({ other }), (view) => view.call(name, options));
}

/** Gives the operations, and whether each has succeeded on some file. */
export async function compareBuilds(paths) {
  const succeeded = new Map();
  for (const path of paths) {
    const lines = execFileSync(nativeProgram('digest'), [path], {
      encoding: 'utf8',
      stdio: 'pipe',
      maxBuffer: 1 << 28,
    })
      .split('\n')
      .slice(0, -1);
    if (lines.length === 0) {
      await assert.rejects(load(path), FxlensError, path);
      continue;
    }
    await using(await load(path), async (model) => {
      for (const { output, ...operation } of lines.map((line) => JSON.parse(line))) {
        const what = JSON.stringify(operation);
        succeeded.set(what, succeeded.get(what) || output !== null);
        const result = (async () => perform(model, operation))();
        if (output === null) await assert.rejects(result, FxlensError, `${path} ${what}`);
        else if (operation.kind === 'report') assert.deepEqual(await result, output, `${path} ${what}`);
        else
          assert.deepEqual(
            { size: (await result).length, crc: crc32(await result) },
            output,
            `${path} ${what}`,
          );
      }
    });
  }
  return succeeded;
}
