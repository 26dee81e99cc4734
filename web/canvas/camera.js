// Maps the picture to the screen: screen = picture * scale + (x, y), in CSS pixels.

/** @typedef {import('./scene.js').Rect} Rect */

const MAX_SCALE = 4;
const READABLE_SCALE = 0.72;
const MARGIN = 28;
// The buttons in the bottom left corner.
const CONTROLS = { width: 170, height: 36 };
// This much of the picture always stays on screen.
const FOOTHOLD = 80;

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/**
 * How far to move the span from `start` so that it lies within 0 to `room`, or at least begins there.
 * @type {(start: number, length: number, room: number) => number}
 */
const shiftInto = (start, length, room) =>
  Math.max(Math.min(0, room - 2 * MARGIN - start - length), 2 * MARGIN - start);

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  width = 1;
  height = 1;
  /** @type {Rect} */
  bounds = { x: 0, y: 0, width: 1, height: 1 };

  /** @returns {Rect} what is on screen, in the picture's space */
  get visible() {
    const { x, y, scale, width, height } = this;
    return { x: -x / scale, y: -y / scale, width: width / scale, height: height / scale };
  }

  get fitScale() {
    const room = (/** @type {number} */ length) => Math.max(1, length - MARGIN);
    return Math.min(room(this.width) / this.bounds.width, room(this.height) / this.bounds.height, 1.15);
  }

  /** @type {(screenX: number, screenY: number) => [number, number]} */
  toPicture = (screenX, screenY) => [(screenX - this.x) / this.scale, (screenY - this.y) / this.scale];

  /**
   * @param {Rect} rect
   * @returns {Rect}
   */
  toScreen({ x, y, width, height }) {
    const { scale } = this;
    return { x: x * scale + this.x, y: y * scale + this.y, width: width * scale, height: height * scale };
  }

  /**
   * @param {number} dx
   * @param {number} dy
   */
  pan(dx, dy) {
    const { width, height } = this.toScreen(this.bounds);
    this.x = clamp(this.x + dx, FOOTHOLD - width, this.width - FOOTHOLD);
    this.y = clamp(this.y + dy, FOOTHOLD - height, this.height - FOOTHOLD);
  }

  /** @param {number} factor */
  zoom(factor, screenX = this.width / 2, screenY = this.height / 2) {
    const [x, y] = this.toPicture(screenX, screenY);
    this.scale = clamp(this.scale * factor, Math.min(this.fitScale / 2, this.scale), MAX_SCALE);
    this.pan(screenX - x * this.scale - this.x, screenY - y * this.scale - this.y);
  }

  /** @param {Rect} rect */
  centre({ x, y, width, height }) {
    this.x = this.width / 2 - (x + width / 2) * this.scale;
    this.y = this.height / 2 - (y + height / 2) * this.scale;
  }

  fit() {
    const { width, height } = this.bounds;
    this.scale = this.fitScale;
    const reachesControls = this.width - width * this.scale < 2 * CONTROLS.width;
    if (reachesControls)
      this.scale = Math.min(this.scale, Math.max(1, this.height - MARGIN - CONTROLS.height) / height);
    this.centre(this.bounds);
    if (reachesControls) this.y -= CONTROLS.height / 2;
  }

  /**
   * Shows the whole picture if it can be read that way, and else its beginning.
   * @param {Rect} first the box to begin at
   * @param {boolean} runsDown
   */
  begin(first, runsDown) {
    this.fit();
    if (this.scale >= READABLE_SCALE) return;
    const breadthScale = runsDown ? this.width / this.bounds.width : this.height / this.bounds.height;
    this.scale = clamp(breadthScale, READABLE_SCALE, 0.9);
    this.centre(first);
    const { width, height } = this.toScreen(this.bounds);
    /** @type {(at: number, spare: number) => number} */
    const flush = (at, spare) => (spare >= 0 ? spare / 2 : clamp(at, spare, 0));
    this.x = flush(runsDown ? this.x : 0, this.width - width);
    this.y = flush(runsDown ? 0 : this.y, this.height - height);
  }

  /**
   * Follows `rect` if a change of size has taken its middle off the screen.
   * @param {Rect} rect
   * @param {{width: number, height: number}} before
   */
  keepInSight(rect, before) {
    const on = this.toScreen(rect);
    const [x, y] = [on.x + on.width / 2, on.y + on.height / 2];
    if (x < 0 || y < 0 || x > before.width || y > before.height) return;
    if (x > this.width - MARGIN) this.x += shiftInto(on.x, on.width, this.width);
    if (y > this.height - MARGIN) this.y += shiftInto(on.y, on.height, this.height);
  }

  /**
   * Moves as little as will show `rect` at a readable size, and centres on it if it is far away.
   * @param {Rect} rect
   * @param {boolean} centres whether to centre on it in any case
   */
  reveal(rect, centres) {
    let on = this.toScreen(rect);
    const isFar = on.x > this.width || on.y > this.height || on.x + on.width < 0 || on.y + on.height < 0;
    if (centres || isFar || this.scale < READABLE_SCALE / 1.5) {
      this.scale = clamp(this.scale, READABLE_SCALE, centres ? 1 : MAX_SCALE);
      this.centre(rect);
      on = this.toScreen(rect);
    }
    if (on.width < this.width - 4 * MARGIN) this.x += shiftInto(on.x, on.width, this.width);
    this.y += shiftInto(on.y, on.height, this.height);
  }
}
