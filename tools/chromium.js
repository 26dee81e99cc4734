import { findProgram, program } from './system.js';

/** @returns {string} the browser that CHROMIUM names, or one on PATH, or else Debian's, newly installed */
export function chromiumPath() {
  const onPath = ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean);
  return process.env.CHROMIUM || onPath || program('chromium');
}

/**
 * Starts a headless Chromium that makes no requests of its own.
 * @param {string[]} [args] further flags
 */
export async function launchChromium(args = []) {
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath: chromiumPath(),
    args: ['--disable-gpu', '--disable-quic', ...args],
  });
}
