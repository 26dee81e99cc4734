// A line on the terminal that says how far long work has come.
import { inert, warn, writeAll } from './terminal.js';

const QUIET_MS = 500;
const REDRAW_MS = 100;
const BAR_WIDTH = 24;
const CLEAR_LINE = '\r\x1b[K';

export class Progress {
  #nextDraw = Date.now() + QUIET_MS;
  #isDrawn = false;

  /** @param {number} fraction @param {string} [detail] */
  show(fraction, detail = '') {
    if (Date.now() < this.#nextDraw) return;
    const isTerminal = process.stderr.isTTY && process.env.TERM !== 'dumb';
    this.#nextDraw = isTerminal ? Date.now() + REDRAW_MS : Infinity;
    if (!isTerminal) return;
    const bar = '#'.repeat(fraction * BAR_WIDTH).padEnd(BAR_WIDTH);
    const line = `[${bar}] ${String(Math.floor(fraction * 100)).padStart(3)}% ${inert(detail)}`;
    writeAll(2, Buffer.from(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1)));
    this.#isDrawn = true;
  }

  clear() {
    if (this.#isDrawn) writeAll(2, Buffer.from(CLEAR_LINE));
    this.#isDrawn = false;
  }

  /** @param {string} message */
  warn(message) {
    this.clear();
    warn(message);
  }
}
