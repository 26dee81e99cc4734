// Many conversions on worker threads. The main thread opens and renames the outputs, since only it gets signals.
import { realpathSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { Worker, parentPort } from 'node:worker_threads';
import { FxlensError } from '../wasm/error.js';
import { runConversion } from './conversion.js';
import { blame } from './input.js';
import { onOutput, writeWhole } from './output.js';
import { Progress } from './progress.js';
import { reportError, writeAll } from './terminal.js';

/** @import { Conversion, Listeners } from './conversion.js' */
/** @typedef {{ notice?: string, fraction?: number, failure?: [FxlensError['code'], string] }} Message */

/** More would wait for the disk, and each holds a graph in memory. */
const MOST_THREADS = 8;

/** A worker is the same command line again, which ends up here. */
export function serveConversions() {
  const port = /** @type {import('node:worker_threads').MessagePort} */ (parentPort);
  port.on('message', async (/** @type {{ conversion: Conversion, fd: number }} */ { conversion, fd }) => {
    try {
      await runConversion(conversion, (chunk) => onOutput(conversion.output, () => writeAll(fd, chunk)), {
        onNotice: (notice) => port.postMessage({ notice }),
        onProgress: (fraction) => port.postMessage({ fraction }),
      });
      port.postMessage({});
    } catch (error) {
      if (!(error instanceof FxlensError)) throw error;
      port.postMessage({ failure: [error.code, error.message] });
    }
  });
}

/** A worker that is started when needed, and again if it has died. */
class Thread {
  /** @type {Worker | undefined} */
  #worker;

  /**
   * @param {Conversion} conversion
   * @param {number} fd
   * @param {Listeners} listeners
   * @returns {Promise<void>}
   */
  run(conversion, fd, { onNotice, onProgress }) {
    const worker = (this.#worker ??= new Worker(realpathSync(process.argv[1]), {
      argv: process.argv.slice(2),
    }));
    return new Promise((resolve, reject) => {
      worker.removeAllListeners('message').removeAllListeners('error');
      worker.on('message', (/** @type {Message} */ { notice, fraction, failure }) => {
        if (notice !== undefined) onNotice(notice);
        else if (fraction !== undefined) onProgress(fraction);
        else if (failure) reject(new FxlensError(...failure));
        else resolve();
      });
      worker.on('error', (cause) => {
        this.#worker = undefined;
        reject(blame(conversion.input, new FxlensError('io', `internal error: ${cause}`, { cause })));
      });
      worker.postMessage({ conversion, fd });
    });
  }

  async stop() {
    await this.#worker?.terminate();
  }
}

/**
 * Goes on past a file that fails. Gives the exit status.
 * @param {Conversion[]} conversions
 */
export async function convertAll(conversions) {
  const progress = new Progress();
  const waiting = conversions.values();
  let [finished, failed, done] = [0, 0, 0];

  /** @param {Conversion} conversion @param {Thread | undefined} thread */
  async function convert(conversion, thread) {
    let reached = 0;
    /** @type {Listeners} */
    const listeners = {
      onNotice: (message) => progress.warn(`${conversion.input}: ${message}`),
      onProgress(fraction) {
        done += fraction - reached;
        reached = fraction;
        progress.show(Math.max(done, 0) / conversions.length, `${finished} of ${conversions.length} files`);
      },
    };
    try {
      await writeWhole(conversion.output, (write, fd) =>
        thread ? thread.run(conversion, fd, listeners) : runConversion(conversion, write, listeners),
      );
    } catch (error) {
      progress.clear();
      reportError(error);
      failed++;
    }
    finished++;
    listeners.onProgress(1);
  }

  const count = Math.min(availableParallelism(), MOST_THREADS, conversions.length);
  const lanes = Array.from({ length: count }, async () => {
    const thread = count > 1 ? new Thread() : undefined;
    for (const conversion of waiting) await convert(conversion, thread);
    await thread?.stop();
  });
  await Promise.all(lanes);
  progress.clear();
  if (failed && conversions.length > 1)
    progress.warn(`${failed} of ${conversions.length} files were not converted`);
  return failed ? 2 : 0;
}
