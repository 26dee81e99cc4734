// Files that are written whole or not at all.
import {
  closeSync,
  existsSync,
  fchmodSync,
  fsyncSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { formats } from '../wasm/formats.js';
import { withPlainErrors } from '../wasm/platform-node.js';
import { UsageError } from './command.js';
import { blame } from './input.js';
import { writeAll } from './terminal.js';

/** @typedef {(write: (chunk: Uint8Array) => void, fd: number) => Promise<void> | void} Producer */

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** @type {Set<string>} */
const temporaries = new Set();

/** @param {NodeJS.Signals} signal */
function interrupt(signal) {
  for (const temporary of temporaries) rmSync(temporary, { force: true });
  process.kill(process.pid, signal);
}

/**
 * Runs a system call on an output, and names the output if that fails.
 * @template T
 * @param {string} path
 * @param {() => T} action
 */
export function onOutput(path, action) {
  try {
    return withPlainErrors(action);
  } catch (error) {
    throw blame(path === '-' ? 'standard output' : path, error);
  }
}

/**
 * Writes to a new file beside `path`, and puts it in place only once `produce` has succeeded. So `path` may be
 * the file that is being read. `-` is standard output.
 * @param {string} path
 * @param {Producer} produce
 */
export async function writeWhole(path, produce) {
  /** @template T @param {() => T} action */
  const attempt = (action) => onOutput(path, action);
  /** @param {number} fd */
  const fill = async (fd) => produce((chunk) => attempt(() => writeAll(fd, chunk)), fd);
  if (path === '-') return fill(1);

  const old = attempt(() => statSync(path, { throwIfNoEntry: false }));
  if (old && !old.isFile()) {
    const device = attempt(() => openSync(path, 'w'));
    return fill(device).finally(() => closeSync(device));
  }

  const target = old ? attempt(() => realpathSync(path)) : path;
  const temporary = join(
    dirname(target),
    `.fxlens-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`,
  );
  if (temporaries.size === 0) for (const signal of SIGNALS) process.once(signal, interrupt);
  temporaries.add(temporary);
  try {
    const fd = attempt(() => openSync(temporary, 'wx', old ? 0o600 : 0o666));
    try {
      await fill(fd);
      // The old file may be the only copy, so it goes only once the new one is on the disk.
      if (old) attempt(() => (fchmodSync(fd, old.mode & 0o777), fsyncSync(fd)));
    } finally {
      attempt(() => closeSync(fd));
    }
    // A signal that came during the last step is handled here, while the old file is still in place.
    await new Promise((resume) => setImmediate(() => setImmediate(resume)));
    attempt(() => renameSync(temporary, target));
  } catch (error) {
    if (existsSync(temporary)) rmSync(temporary);
    throw error;
  } finally {
    temporaries.delete(temporary);
    if (temporaries.size === 0) for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

/**
 * The format that `--to` names, or else the one that the output's extension stands for.
 * @param {string} path
 * @param {string | undefined} to
 */
export async function chooseFormat(path, to) {
  const known = await formats();
  /** Of `graph.node-link.json`, the longer extension counts. @param {{ extensions: string[] }} format */
  const fit = ({ extensions }) =>
    extensions.find((each) => path.toLowerCase().endsWith(`.${each}`))?.length ?? 0;
  const format =
    to === undefined
      ? known.filter(fit).sort((a, b) => fit(b) - fit(a))[0]
      : known.find(({ name }) => name === to);
  const isBinary = format && /^(application\/(zip|octet-stream)|image\/png)$/.test(format.mediaType);
  if (isBinary && path === '-' && (await import('node:tty')).isatty(1)) {
    throw new UsageError(`${format.name} is binary, and standard output is a terminal`);
  }
  if (format) return format;
  const problem = to === undefined ? `the name '${path}' does not tell the format` : `'${to}' is no format`;
  throw new UsageError(`${problem}; --to takes ${known.map(({ name }) => name).join(', ')}`);
}
