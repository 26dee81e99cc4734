// Standard output and standard error. Text from a file must stay text there.
import { writeSync } from 'node:fs';
import { FxlensError } from '../wasm/error.js';
import { withPlainErrors } from '../wasm/platform-node.js';
import { UsageError, table } from './command.js';

/** One line, in which control and direction characters show as escapes. @param {string} text */
export function inert(text) {
  return text.replace(
    // eslint-disable-next-line no-control-regex
    /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
    (character) =>
      character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/**
 * Writes all of `bytes`. Setting up process.stdout would take longer than most commands do.
 * @param {number} fd
 * @param {Uint8Array} bytes
 */
export function writeAll(fd, bytes) {
  withPlainErrors(() => {
    for (let done = 0; done < bytes.length;) {
      try {
        done += writeSync(fd, bytes, done);
      } catch (error) {
        if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EAGAIN') throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      }
    }
  });
}

/** Text whose parts from a file have been through `inert`. @param {string} text */
export function print(text) {
  writeAll(1, Buffer.from(text));
}

/** @param {unknown} value */
export function printJson(value) {
  print(`${JSON.stringify(value, null, 2).split('\n').map(inert).join('\n')}\n`);
}

/** A notice or an error, on standard error. @param {string} message */
export function warn(message) {
  writeAll(2, Buffer.from(`fxlens: ${inert(message)}\n`));
}

/** Says what went wrong, and gives the exit status. @param {unknown} error */
export function reportError(error) {
  const isExpected = error instanceof FxlensError || error instanceof UsageError;
  // Whoever closed the pipe has all that they wanted.
  if (isExpected && /** @type {NodeJS.ErrnoException | undefined} */ (error.cause)?.code === 'EPIPE')
    return 2;
  warn(isExpected ? error.message : `internal error: ${error instanceof Error ? error.stack : error}`);
  return 2;
}

/** @param {number} count */
export function grouped(count) {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** `1.5 MB`, in powers of 1,000. @param {number} count @param {string} unit */
export function scaled(count, unit) {
  const power = Math.min(Math.floor(Math.log10(Math.max(count, 1)) / 3), 6);
  return `${power ? (count / 1000 ** power).toFixed(1) : count} ${['', ...'kMGTPE'][power]}${unit}`.trim();
}

/** A titled table, or nothing. @param {string} title @param {string[][]} rows @param {number[]} [rightAligned] */
export function section(title, rows, rightAligned) {
  return rows.length
    ? `\n${title}\n${table(
        rows.map((row) => row.map(inert)),
        rightAligned,
      )}`
    : '';
}
