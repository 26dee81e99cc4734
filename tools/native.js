import { join } from 'node:path';
import { root } from './system.js';

/**
 * @param {string} name of a file tests/native/NAME.c
 * @returns {string} its executable, from the sanitizer build when FXLENS_SANITIZE is set
 */
export function nativeProgram(name) {
  return join(root, 'build', process.env.FXLENS_SANITIZE ? 'sanitize' : 'native', name);
}
