import assert from 'node:assert/strict';
import { test } from 'node:test';
import { rowsOf, withText } from '../text/support.js';
import { moduleCalling, pickle } from './build.js';

/** The arguments of a call whose last one is pickled as `opcodes`. */
async function argumentsWith(opcodes) {
  const bytes = pickle(moduleCalling(['?']))
    .toString('latin1')
    .replace('X\x01\0\0\0?', opcodes);
  return (await withText(Buffer.from(bytes, 'latin1'), rowsOf))[1].arguments;
}

test('literals that a pickle spells as text are read', async () => {
  assert.equal(await argumentsWith('F-1.5e3\n'), 'x, -1500.0');
  assert.equal(await argumentsWith('V\xe9\\u20ac\\U0001f600\n'), "x, 'é€😀'");
  assert.match(await argumentsWith("S'a\\tb\\x41'\n"), /'a\\tbA'/);
  await assert.rejects(argumentsWith('V\\u12\n'), { message: /escape/ });
  await assert.rejects(argumentsWith('Sabc\n'), { message: /quotes/ });
});
