// A 5 GB archive in which one tensor passes 4 GiB. Its zeros are holes in the file, and take no room.
import { spawnSync } from 'node:child_process';
import { closeSync, ftruncateSync, openSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { cliPath, fixture, withModel } from '../support.js';
import { withWeights } from './weights.js';

const ELEMENTS = { first: 100e6, huge: 1125e6, last: 25e6 };
const ZEROS = Buffer.alloc(1 << 20);

/** Where a tensor holds its own name, among zeros. */
const placesIn = (name) => [0, ELEMENTS[name] * 2, ELEMENTS[name] * 4 - name.length];

/** The marks in a safetensors file of these tensors, as [name, offset in the file], given its header. */
export const marksOf = (header, headerLength) =>
  Object.keys(ELEMENTS).flatMap((name) =>
    placesIn(name).map((place) => [name, 8 + headerLength + header[name].data_offsets[0] + place]),
  );

export async function exportSparse(input, format, output, options) {
  const file = openSync(output, 'w');
  let position = 0;
  const write = (chunk) => {
    if (!ZEROS.subarray(0, chunk.length).equals(chunk)) writeSync(file, chunk, 0, chunk.length, position);
    position += chunk.length;
  };
  await withModel(input, (model) => model.exportTo(format, write, options));
  ftruncateSync(file, position);
  closeSync(file);
}

function writeSafetensors(path) {
  let end = 0;
  const header = Object.fromEntries(
    Object.entries(ELEMENTS).map(([name, count]) => [
      name,
      { dtype: 'F32', shape: [count], data_offsets: [end, (end += count * 4)] },
    ]),
  );
  const text = Buffer.from(JSON.stringify(header));
  const file = openSync(path, 'w');
  writeSync(file, Buffer.concat([Buffer.from(BigUint64Array.of(BigInt(text.length)).buffer), text]));
  for (const [name, offset] of marksOf(header, text.length)) writeSync(file, name, offset);
  closeSync(file);
}

/** Gives the archive's path. */
export async function writeLargeArchive(folder) {
  const [weights, archive] = ['weights.safetensors', 'large.pt2'].map((name) => join(folder, name));
  writeSafetensors(weights);
  const views = Object.entries(ELEMENTS).map(([name, count]) => ({
    name,
    payload: name,
    sizes: [count],
    strides: [1],
  }));
  const empty = Object.keys(ELEMENTS).map((name) => [name, '']);
  await exportSparse(withWeights(fixture('export/2.14/order_a.pt2'), views, empty), 'pt2', archive, {
    weights,
  });
  return archive;
}

/** Runs the command, and gives the most memory that its process held, in bytes. */
export function peakMemory(args, expectedStatus = 0) {
  const script = `process.on('exit', () => console.log('\\n' + process.resourceUsage().maxRSS)); require(process.argv[1])`;
  // A child's peak starts at its parent's size, so a small process stands between.
  const command = ['-c', '"$@"; exit $?', 'sh', process.execPath, '-e', script, cliPath, ...args];
  const { status, stdout, stderr } = spawnSync('sh', command, {
    encoding: 'utf8',
  });
  if (status !== expectedStatus) throw new Error(stderr);
  return Number(stdout.trim().split('\n').at(-1)) * 1024;
}
