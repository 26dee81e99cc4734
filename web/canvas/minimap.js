// The whole picture in small, with a frame for what is on screen. It shows only when something is not.
import { h, styled } from '../dom.js';
import { clamp } from './camera.js';
import { Flag, Kind } from './scene.js';

const LONGEST = 148;
// A deep network is a thread at true scale, so the short side is stretched.
const SHORTEST = 52;

export class Minimap {
  #canvas = h('canvas');
  #frame = h('div');
  element = h('div', { class: 'minimap', 'aria-hidden': 'true', hidden: true }, this.#canvas, this.#frame);
  #stage;
  /** @type {unknown[]} */
  #painted = [];
  #size = [0, 0];

  /** @param {import('./stage.js').Stage} stage */
  constructor(stage) {
    this.#stage = stage;
    const goTo = (/** @type {PointerEvent} */ event) => {
      const box = this.#canvas.getBoundingClientRect();
      stage.steer((camera) => {
        const x = clamp((event.clientX - box.x) / box.width, 0, 1) * camera.bounds.width;
        const y = clamp((event.clientY - box.y) / box.height, 0, 1) * camera.bounds.height;
        camera.centre({ x, y, width: 0, height: 0 });
      });
    };
    this.element.onpointerdown = (event) => {
      this.element.setPointerCapture(event.pointerId);
      goTo(event);
    };
    this.element.onpointermove = (event) => this.element.hasPointerCapture(event.pointerId) && goTo(event);
  }

  /**
   * @param {import('./scene.js').Scene} scene
   * @param {import('./ink.js').Ink} ink
   */
  #paint(scene, ink) {
    const { width, height } = scene.bounds;
    const scale = LONGEST / Math.max(width, height);
    this.#size = [width, height].map((length) => Math.round(Math.max(SHORTEST, length * scale)));
    const [across, down] = this.#size;
    Object.assign(this.#canvas, { width: 2 * across, height: 2 * down });
    styled(this.#canvas, { width: `${across}px`, height: `${down}px` });
    const context = /** @type {CanvasRenderingContext2D} */ (this.#canvas.getContext('2d'));
    const [scaleX, scaleY] = [(2 * across) / width, (2 * down) / height];
    const { boxRect, boxKind, boxStyle, boxFlags } = scene.columns;
    const taken = new Uint8Array((across + 1) * (down + 1));
    for (let box = 0; box < scene.header.boxes; box++) {
      const [x, y] = [boxRect[4 * box] * scaleX, boxRect[4 * box + 1] * scaleY];
      const [wide, tall] = [boxRect[4 * box + 2] * scaleX, boxRect[4 * box + 3] * scaleY];
      const isOpen = boxKind[box] === Kind.OPEN;
      const isMatched = boxFlags[box] & Flag.MATCHED;
      const cell = (y >> 1) * across + (x >> 1);
      if (isOpen ? tall < 4 || wide < 4 : taken[cell] > isMatched) continue;
      if (!isOpen) taken[cell] = isMatched + 1;
      context.globalAlpha = isOpen || boxFlags[box] & Flag.DIMMED ? 0.16 : 1;
      context.fillStyle = isMatched ? ink.match : ink.styles[boxStyle[box]].stroke;
      context.fillRect(x, y, Math.max(wide, 2), Math.max(tall, 2));
    }
  }

  update() {
    const { scene, ink, camera } = this.#stage;
    if (!scene || !ink) return;
    const { x, y, width, height } = camera.visible;
    const [left, right] = [x, x + width].map((at) => clamp(at / scene.bounds.width, 0, 1));
    const [top, bottom] = [y, y + height].map((at) => clamp(at / scene.bounds.height, 0, 1));
    this.element.hidden = (right - left) * (bottom - top) > 0.9;
    if (this.element.hidden) return;
    if (this.#painted[0] !== scene || this.#painted[1] !== ink) this.#paint(scene, ink);
    this.#painted = [scene, ink];
    const [across, down] = this.#size;
    styled(this.#frame, {
      translate: `${left * across}px ${top * down}px`,
      width: `${(right - left) * across}px`,
      height: `${(bottom - top) * down}px`,
    });
  }
}
