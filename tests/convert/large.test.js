import assert from 'node:assert/strict';
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { devNull } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { scratchFolder } from '../support.js';
import { exportSparse, marksOf, peakMemory, writeLargeArchive } from './large.js';

test('a 5 GB archive with a tensor over 4 GiB converts in under 200 MB', async (t) => {
  const folder = scratchFolder(t);
  const archive = await writeLargeArchive(folder);
  assert.ok(statSync(archive).size > 5e9);
  for (const format of ['pt2', 'safetensors'])
    assert.ok(peakMemory(['convert', archive, devNull, '--to', format]) < 200e6);

  const back = join(folder, 'back.safetensors');
  await exportSparse(archive, 'safetensors', back);
  const file = openSync(back, 'r');
  t.after(() => closeSync(file));
  const read = (position, length) => {
    const bytes = Buffer.alloc(length);
    readSync(file, bytes, { position });
    return bytes;
  };
  const headerLength = read(0, 4).readUInt32LE();
  for (const [name, offset] of marksOf(JSON.parse(read(8, headerLength)), headerLength)) {
    assert.equal(read(offset, name.length).toString(), name);
  }
});
