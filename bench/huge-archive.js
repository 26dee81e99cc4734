import { closeSync, openSync, writeSync } from 'node:fs';
import { unzip, zipPieces } from '../tests/zip.js';

const WEIGHT = /\/weights\/weight_\d+$/;

/** Copies an archive with its weights' storages grown to `bytes` in all. They are holes in the file, and take no room. */
export function writeHugeArchive(from, to, bytes = 5e9) {
  const entries = [...unzip(from)];
  const zeros = Buffer.alloc(
    64 * Math.ceil(bytes / 64 / entries.filter(([name]) => WEIGHT.test(name)).length),
  );
  const grown = entries.map(([name, data]) => [name, WEIGHT.test(name) ? zeros : data]);
  const file = openSync(to, 'w');
  let position = 0;
  for (const piece of zipPieces(grown, { zip64: true })) {
    if (piece !== zeros) writeSync(file, piece, 0, piece.length, position);
    position += piece.length;
  }
  closeSync(file);
}
