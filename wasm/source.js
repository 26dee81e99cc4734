// Random access to bytes, blobs and URLs. Files are in platform-node.js.
import { openPath } from '#platform';
import { FxlensError } from './error.js';

/**
 * @typedef {string | URL | Blob | ArrayBufferView | ArrayBuffer} Input
 *   A string is a URL in a browser; in Node it is a path, unless it starts with http:, https: or file:.
 */

/**
 * @typedef {object} Transfer
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress]
 */

/**
 * @typedef {object} Source
 * @property {number} size
 * @property {(offset: number, target: Uint8Array) => boolean} read False when `fill` must fetch the bytes.
 * @property {(offset: number, length: number) => void} [want]
 * @property {(transfer: Transfer) => Promise<void>} [fill] Fetches all that was missed or wanted.
 * @property {() => void} [trim] Forgets what the work so far has needed.
 * @property {() => void} [close]
 */

/** @typedef {(start: number, end: number, transfer: Transfer) => Promise<Uint8Array>} FetchRange */

const SMALLEST_FETCH = 128 << 10;
const LARGEST_READ_AHEAD = 8 << 20;
const KEPT_BYTES = 4 * LARGEST_READ_AHEAD;

/** @param {Uint8Array} bytes @returns {Source} */
export function bytesSource(bytes) {
  return {
    size: bytes.length,
    read(offset, target) {
      if (offset + target.length > bytes.length) throw new FxlensError('io', 'the buffer has been detached');
      target.set(bytes.subarray(offset, offset + target.length));
      return true;
    },
  };
}

/** @implements {Source} */
class RangeCache {
  /** @type {{ start: number, bytes: Uint8Array }[]} */
  #chunks = [];
  /** @type {{ start: number, end: number }[]} */
  #wanted = [];
  #readAhead = SMALLEST_FETCH;
  #fetchRange;

  /** @param {number} size @param {FetchRange} fetchRange @param {Uint8Array} [head] */
  constructor(size, fetchRange, head) {
    this.size = size;
    this.#fetchRange = fetchRange;
    if (head) this.#chunks.push({ start: 0, bytes: head });
  }

  /** @param {number} offset @param {number} length */
  #holding(offset, length) {
    return this.#chunks.findLast(
      ({ start, bytes }) => start <= offset && offset + length <= start + bytes.length,
    );
  }

  /** @param {number} offset @param {Uint8Array} target */
  read(offset, target) {
    const chunk = this.#holding(offset, target.length);
    if (chunk) {
      target.set(chunk.bytes.subarray(offset - chunk.start, offset - chunk.start + target.length));
      return true;
    }
    const isSequential = offset > 0 && this.#holding(offset - 1, 1) !== undefined;
    this.#readAhead = isSequential ? Math.min(this.#readAhead * 2, LARGEST_READ_AHEAD) : SMALLEST_FETCH;
    this.#wanted.push({
      start: offset,
      end: Math.min(offset + Math.max(target.length, this.#readAhead), this.size),
    });
    return false;
  }

  /** @param {number} offset @param {number} length */
  want(offset, length) {
    if (!this.#holding(offset, length)) this.#wanted.push({ start: offset, end: offset + length });
  }

  /** @param {Transfer} transfer */
  async fill({ signal, onProgress }) {
    /** @type {{ start: number, end: number }[]} */
    const ranges = [];
    for (const range of this.#wanted.splice(0).sort((a, b) => a.start - b.start)) {
      const last = ranges.at(-1);
      if (last && range.start <= last.end + SMALLEST_FETCH) last.end = Math.max(last.end, range.end);
      else ranges.push(range);
    }
    const fetches = ranges.map(async ({ start, end }) => {
      const isLong = end - start > 8 * SMALLEST_FETCH;
      const bytes = await this.#fetchRange(start, end, {
        signal,
        onProgress: isLong ? onProgress : undefined,
      });
      if (bytes.length !== end - start)
        throw new FxlensError('io', 'the file changed while it was being read');
      this.#chunks.push({ start, bytes });
    });
    await Promise.all(fetches);
  }

  trim() {
    let kept = 0;
    this.#wanted = [];
    this.#chunks = this.#chunks
      .reverse()
      .filter(({ bytes }) => bytes.length <= LARGEST_READ_AHEAD && (kept += bytes.length) <= KEPT_BYTES)
      .reverse();
  }
}

/** @param {Blob} blob */
async function blobSource(blob) {
  /** @type {FetchRange} */
  const fetchRange = (start, end) =>
    blob
      .slice(start, end)
      .arrayBuffer()
      .then(
        (buffer) => new Uint8Array(buffer),
        (cause) => Promise.reject(new FxlensError('io', `cannot read the file: ${cause.message}`, { cause })),
      );
  // Each read of a blob has a price, so a small one is read in one go.
  if (blob.size <= LARGEST_READ_AHEAD / 2) return bytesSource(await fetchRange(0, blob.size, {}));
  return new RangeCache(blob.size, fetchRange);
}

/** @param {URL} url @param {RequestInit} init */
async function request(url, init) {
  const response = await fetch(url, init).catch((cause) => {
    init.signal?.throwIfAborted();
    throw new FxlensError('io', `cannot fetch it: ${cause.cause?.message ?? cause.message}`, { cause });
  });
  if (response.ok) return response;
  throw new FxlensError('io', `the server answered ${response.status} ${response.statusText}`.trim());
}

/** The response, with its body counted for `onProgress`. @param {Response} response @param {Transfer} transfer */
function tracked(response, { onProgress }) {
  const total = Number(response.headers.get('content-length'));
  if (!onProgress || !total || !response.body) return response;
  let received = 0;
  const counter = new TransformStream({
    transform(chunk, controller) {
      onProgress(Math.min((received += chunk.length) / total, 1));
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(counter));
}

/** @param {URL} url @param {Transfer} transfer */
async function urlSource(url, transfer) {
  /** @param {number} start @param {number} end @param {Transfer} transfer */
  const requestRange = (start, end, { signal }) =>
    request(url, { signal, headers: { range: `bytes=${start}-${end - 1}` } });
  const first = await requestRange(0, SMALLEST_FETCH, transfer);
  // A server may answer a Range request with the whole file.
  if (first.status !== 206) return blobSource(await tracked(first, transfer).blob());
  const head = new Uint8Array(await first.arrayBuffer());
  if (head.length < SMALLEST_FETCH) return bytesSource(head);

  // Content-Range is hidden across origins, and Content-Length is not.
  const { signal } = transfer;
  const size =
    Number(first.headers.get('content-range')?.split('/')[1]) ||
    Number(
      (await request(url, { signal, method: 'HEAD', headers: { range: 'bytes=0-' } })).headers.get(
        'content-length',
      ),
    );
  if (size < head.length) return blobSource(await tracked(await request(url, { signal }), transfer).blob());

  /** @type {FetchRange} */
  const fetchRange = async (start, end, transfer) => {
    const response = await requestRange(start, end, transfer);
    const bytes = new Uint8Array(await tracked(response, transfer).arrayBuffer());
    return response.status === 206 ? bytes : bytes.slice(start, end);
  };
  return new RangeCache(size, fetchRange, head);
}

/** @param {Input} input @param {Transfer} transfer @returns {Promise<Source>} */
export async function openSource(input, transfer) {
  if (typeof input === 'string' || input instanceof URL) {
    return openPath(input) ?? urlSource(new URL(input, globalThis.location?.href), transfer);
  }
  if (ArrayBuffer.isView(input))
    return bytesSource(new Uint8Array(input.buffer, input.byteOffset, input.byteLength));
  if (input instanceof ArrayBuffer) return bytesSource(new Uint8Array(input));
  if (input instanceof Blob) return blobSource(input);
  throw new TypeError('Expected a path, a URL, a Blob or bytes');
}
