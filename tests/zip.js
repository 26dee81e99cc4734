// Just enough of zip to take test archives apart and put them together again, independently of the core.
import { readFileSync } from 'node:fs';
import { crc32, deflateRawSync, inflateRawSync } from 'node:zlib';

/** A Map from name to bytes, for a path or the bytes of an archive under 4 GiB. */
export function unzip(archive) {
  const bytes = typeof archive === 'string' ? readFileSync(archive) : Buffer.from(archive);
  const end = bytes.lastIndexOf('PK\x05\x06');
  const entries = new Map();
  for (let at = bytes.readUInt32LE(end + 16); bytes.readUInt32LE(at) === 0x02014b50;) {
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((field) =>
      bytes.readUInt16LE(at + field),
    );
    const header = bytes.readUInt32LE(at + 42);
    const start = header + 30 + bytes.readUInt16LE(header + 26) + bytes.readUInt16LE(header + 28);
    const data = bytes.subarray(start, start + bytes.readUInt32LE(at + 20));
    entries.set(
      bytes.toString('utf8', at + 46, at + 46 + nameLength),
      bytes.readUInt16LE(at + 10) ? inflateRawSync(data) : data,
    );
    at += 46 + nameLength + extraLength + commentLength;
  }
  return entries;
}

/** The name of the first program among an archive's entries. */
export const programEntry = (entries) =>
  [...entries.keys()].find((name) => /(models\/[^/]*|_program)\.json$/.test(name));

/** The text of an archive's first program. */
export function programText(archive) {
  const entries = unzip(archive);
  return entries.get(programEntry(entries)).toString();
}

/** Little-endian fields, given as [bytes, value] pairs. */
function fields(...pairs) {
  return Buffer.concat(
    pairs.map(([size, value]) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer, 0, size)),
  );
}

/** An archive of [name, bytes] pairs. With `zip64`, every size and offset is in a ZIP64 field. */
export const zip = (entries, options) => Buffer.concat(zipPieces(entries, options));

/** The same as a list of buffers, in which a stored entry's is the one that was given. */
export function zipPieces(entries, { deflate = false, zip64 = false } = {}) {
  const narrow = (value) => [4, zip64 ? 0xffffffff : value];
  const body = [];
  const directory = [];
  let offset = 0;
  for (const [name, contents] of entries) {
    const [title, plain] = [Buffer.from(name), Buffer.isBuffer(contents) ? contents : Buffer.from(contents)];
    const data = deflate ? deflateRawSync(plain) : plain;
    const extra = zip64
      ? fields([2, 1], [2, 24], [8, plain.length], [8, data.length], [8, offset])
      : Buffer.alloc(0);
    const common = Buffer.concat([
      fields([2, 45], [2, 0], [2, deflate ? 8 : 0], [4, 0x210000], [4, crc32(plain)]),
      fields(narrow(data.length), narrow(plain.length), [2, title.length], [2, extra.length]),
    ]);
    body.push(Buffer.concat([fields([4, 0x04034b50]), common, title, extra]), data);
    directory.push(
      fields([4, 0x02014b50], [2, 45]),
      common,
      fields([6, 0], [4, 0], narrow(offset)),
      title,
      extra,
    );
    offset += body.at(-2).length + data.length;
  }
  const [listing, count] = [Buffer.concat(directory), body.length / 2];
  const wideEnd = [
    fields(
      [4, 0x06064b50],
      [8, 44],
      [2, 45],
      [2, 45],
      [8, 0],
      [8, count],
      [8, count],
      [8, listing.length],
      [8, offset],
    ),
    fields([4, 0x07064b50], [4, 0], [8, offset + listing.length], [4, 1]),
  ];
  const end = fields(
    [4, 0x06054b50],
    [4, 0],
    [2, count],
    [2, count],
    narrow(listing.length),
    narrow(offset),
    [2, 0],
  );
  return [...body, listing, ...(zip64 ? wideEnd : []), end];
}

/** The archive with the entry whose name ends with `ending` changed by `edit`, or removed if that gives null. */
export function withEntry(archive, ending, edit) {
  const entries = [...unzip(archive)].map(([name, bytes]) => [
    name,
    name.endsWith(ending) ? edit(bytes) : bytes,
  ]);
  return zip(entries.filter(([, bytes]) => bytes !== null));
}
