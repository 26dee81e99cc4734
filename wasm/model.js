import { hostFormats } from '#platform';
import { Collector, sharedCore } from './core.js';
import { Handle } from './handle.js';
import { parseJson } from './json.js';
import { openSource } from './source.js';
import { View } from './view.js';

/** @import { Core } from './core.js' */
/** @import { Input, Source, Transfer } from './source.js' */
/** @import { Check, Diff, ReportOptions, Stats } from './analysis-types.js' */
/** @import { ExportOptions, Info, Options, Signature } from './types.js' */

/** Long work lets timers, signals and messages through this often. */
const BREATH_MS = 50;

/** The graphs of one file. It never changes: passes make new models. */
export class Model extends Handle {
  #core;
  #source;

  /** @param {Core} core @param {number} pointer @param {Source} source */
  constructor(core, pointer, source) {
    super(pointer, core.exports.model_free);
    this.#core = core;
    this.#source = source;
  }

  /**
   * Format, producer, signature, sizes and operators.
   * @returns {Info}
   */
  info() {
    return this.#reportNow('info', {});
  }

  /**
   * Every input and output, weights included, with ranges and guards.
   * @param {{ program?: string }} [options]
   * @returns {Signature}
   */
  signature(options = {}) {
    return this.#reportNow('signature', options);
  }

  /**
   * A SHA-256 of what the programs compute, in hexadecimal. With `weights`, their data counts too.
   * @param {ReportOptions & { weights?: boolean }} [options]
   * @returns {Promise<string>}
   */
  hash(options = {}) {
    return this.report('hash', options);
  }

  /**
   * What would break or endanger a load in PyTorch. It reads the whole file.
   * @param {Omit<ReportOptions, 'program'>} [options]
   * @returns {Promise<Check>}
   */
  check(options = {}) {
    return this.report('check', options);
  }

  /**
   * Parameters, bytes, FLOPs and peak memory, in total and for modules down to `depth`.
   * @param {ReportOptions & { dims?: Record<string, number>, depth?: number }} [options]
   * @returns {Promise<Stats>}
   */
  stats({ dims = {}, ...options } = {}) {
    return this.report('stats', { ...options, dim: Object.entries(dims).map((pair) => pair.join('=')) });
  }

  /**
   * A new model in canonical form; with `matchTorch`, in PyTorch's, which exports only as JSON.
   * @param {{ matchTorch?: boolean }} [options]
   */
  canonicalize(options = {}) {
    return this.transform('canonicalize', options);
  }

  /**
   * A new model, made by a pass.
   * @param {string} pass
   * @param {Options} [options]
   */
  transform(pass, options = {}) {
    return new Model(this.#core, this.#make(this.#core.exports.transform, pass, options), this.#source);
  }

  /** @param {Options} [options] */
  view(options = {}) {
    return new View(this.#core, this.#make(this.#core.exports.view_open, '', options));
  }

  /**
   * A report by its name, parsed.
   * @param {string} name
   * @param {Options} [options]
   */
  async report(name, options = {}) {
    return parseJson(await this.reportBytes(name, options));
  }

  /**
   * A report as the bytes of its JSON, which pass between threads without a copy.
   * @param {string} name
   * @param {Options} [options]
   */
  async reportBytes(name, options = {}) {
    const output = new Collector();
    await finish(this.#steps(this.#core.exports.report_begin, name, output.write, options));
    return output.bytes();
  }

  /**
   * The model in one of `formats()`, whole. `stream` and `exportTo` serve large outputs.
   * @param {string} format
   * @param {ExportOptions} [options]
   */
  async export(format, options = {}) {
    const output = new Collector();
    await this.exportTo(format, output.write, options);
    return output.bytes();
  }

  /**
   * Hands the output to `write` as it is made. A chunk is valid only until `write` returns.
   * @param {string} format
   * @param {(chunk: Uint8Array) => void} write
   * @param {ExportOptions} [options]
   */
  exportTo(format, write, options = {}) {
    return finish(this.#exportSteps(format, write, options));
  }

  /**
   * The output as a stream, which is made as fast as it is read.
   * @param {string} format
   * @param {ExportOptions} [options]
   * @returns {ReadableStream<Uint8Array>}
   */
  stream(format, options = {}) {
    const output = new Collector();
    const steps = this.#exportSteps(format, output.write, options);
    return new ReadableStream({
      async pull(controller) {
        let done = false;
        while (!done && output.chunks.length === 0) done = (await steps.next()).done ?? false;
        for (const chunk of output.chunks.splice(0)) controller.enqueue(chunk);
        if (done) controller.close();
      },
      cancel: async () => void (await steps.return()),
    });
  }

  /** @param {string} format @param {(chunk: Uint8Array) => void} write @param {ExportOptions} options */
  async *#exportSteps(format, write, options) {
    const hosted = hostFormats.find(({ name }) => name === format);
    if (hosted) write(await hosted.render(this, options));
    else yield* this.#steps(this.#core.exports.export_begin, format, write, options);
  }

  /** @param {(model: number, call: number) => number} make @param {string} name @param {Options} options */
  #make(make, name, { other, onNotice, ...options }) {
    const objects = { other: other && Handle.pointerOf(other) };
    return this.#core.callNow([name, options, { notice: onNotice }, objects], (call) =>
      make(Handle.pointerOf(this), call),
    );
  }

  /** @param {string} name @param {object} options */
  #reportNow(name, options) {
    const output = new Collector();
    this.#core.callNow([name, options, output], (call) =>
      this.#core.exports.report(Handle.pointerOf(this), call),
    );
    return parseJson(output.bytes());
  }

  /**
   * Runs a job, fetching what it waits for, and yields between its steps.
   * @param {(model: number, call: number) => number} begin
   * @param {string} name
   * @param {(chunk: Uint8Array) => void} write
   * @param {Options} options
   * @returns {AsyncGenerator<void, void>}
   */
  async *#steps(begin, name, write, { other, weights, signal, onProgress, onNotice, ...options }) {
    const core = this.#core;
    const attachment = weights && weights !== true ? await openSource(weights, { signal }) : undefined;
    const attachmentId = attachment ? core.addSource(attachment) : 0;
    const sources = [this.#source, other && other.#source, attachment];
    let call = 0;
    let job = 0;
    try {
      const objects = { other: other && Handle.pointerOf(other), attachmentId };
      call = core.beginCall(
        name,
        { ...options, weights: weights === true },
        { write, notice: onNotice },
        objects,
      );
      job = begin(Handle.pointerOf(this), call);
      core.settle();
      for (let breathed = Date.now(); ;) {
        signal?.throwIfAborted();
        const finished = core.exports.job_step(job);
        if (!core.settle()) {
          await Promise.all(sources.map((source) => source?.fill?.({ signal })));
          continue;
        }
        for (const source of sources) source?.trim?.();
        onProgress?.(core.exports.job_progress(job));
        if (finished) return;
        yield;
        if (Date.now() - breathed < BREATH_MS) continue;
        await new Promise((resume) => setTimeout(resume));
        breathed = Date.now();
      }
    } finally {
      core.exports.job_free(job);
      core.endCall(call);
      core.closeSource(attachmentId);
    }
  }
}

/** @param {AsyncGenerator<void, void>} steps */
async function finish(steps) {
  while (!(await steps.next()).done);
}

/**
 * Opens a graph file of any known format. No weights are read until they are needed, so the input must stay as
 * it is until the model is disposed.
 * @param {Input} input
 * @param {Transfer} [transfer]
 */
export async function load(input, transfer = {}) {
  const core = await sharedCore();
  const source = await openSource(input, transfer);
  const id = core.addSource(source);
  try {
    for (;;) {
      transfer.signal?.throwIfAborted();
      const pointer = core.exports.load(id, source.size);
      if (core.settle()) {
        source.trim?.();
        return new Model(core, pointer, source);
      }
      await source.fill?.(transfer);
    }
  } catch (error) {
    core.closeSource(id);
    throw error;
  }
}

/**
 * What changed from one model to another. With `weights`, their data is compared too.
 * @param {Model} before
 * @param {Model} after
 * @param {ReportOptions & { weights?: boolean }} [options]
 * @returns {Promise<Diff>}
 */
export function diff(before, after, options = {}) {
  return before.report('diff', { ...options, other: after });
}
