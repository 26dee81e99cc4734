// The canvas: it holds the scene and the camera, and paints once per frame when either has changed.
import { h } from '../dom.js';
import { Camera } from './camera.js';
import { Minimap } from './minimap.js';
import { paint } from './paint.js';
import { Kind, NONE } from './scene.js';
import { transition } from './transition.js';

/** @typedef {import('./scene.js').Scene} Scene */

const MOTION_MS = 240;
const allowsMotion = () => !matchMedia('(prefers-reduced-motion: reduce)').matches;

export class Stage {
  canvas = h('canvas', {
    class: 'graph',
    tabindex: 0,
    role: 'application',
    'aria-label': 'Graph. Arrow keys walk it, and Enter opens or closes a group.',
  });
  camera = new Camera();
  minimap = new Minimap(this);
  /** @type {Scene | undefined} */
  scene;
  /** @type {import('./ink.js').Ink | undefined} */
  ink;
  selected = -1;
  hovered = -1;
  /** Until the user takes the camera, it follows the size of the canvas. */
  isSteered = false;

  #context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext('2d'));
  #frame = 0;
  /** @type {import('./transition.js').Pose | undefined} */
  #pose;
  /** @type {Record<string, {startedAt: number, step: (progress: number) => void}>} by what moves */
  #motions = {};

  /** @param {AbortSignal} signal */
  constructor(signal) {
    const observer = new ResizeObserver(() => this.#resize());
    observer.observe(this.canvas);
    // A move to another screen changes the pixel ratio, and not the size.
    const watchRatio = () =>
      matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener(
        'change',
        () => (watchRatio(), this.#resize()),
        { once: true, signal },
      );
    watchRatio();
    signal.addEventListener('abort', () => {
      observer.disconnect();
      cancelAnimationFrame(this.#frame);
      this.clear();
    });
  }

  #resize() {
    const { camera } = this;
    const before = { width: camera.width, height: camera.height };
    const rect = this.selected < 0 ? undefined : this.scene?.rect(this.selected);
    this.#measure();
    if (!this.isSteered) this.#begin();
    // A panel that opens should not cover what it describes.
    if (rect) camera.keepInSight(rect, before);
    this.paintNow();
  }

  #measure() {
    this.camera.width = this.canvas.clientWidth || 1;
    this.camera.height = this.canvas.clientHeight || 1;
  }

  #begin() {
    const { scene } = this;
    if (!scene) return;
    const first = scene.columns.boxKind.findIndex((kind) => kind === Kind.OPERATOR || kind === Kind.CLOSED);
    this.camera.begin(first < 0 ? scene.bounds : scene.rect(first), scene.runsDown);
  }

  clear() {
    this.#advance(Infinity);
    this.scene = undefined;
    this.canvas.width = 0;
    this.minimap.element.hidden = true;
  }

  /** @returns {number[]} the item nearest to the middle of the screen, and the groups around it */
  itemsAtCentre() {
    const { scene, camera } = this;
    if (!scene) return [];
    const { boxItem, boxParent } = scene.columns;
    const items = [];
    let box = scene.nearestBox(...camera.toPicture(camera.width / 2, camera.height / 2));
    for (; box !== NONE; box = boxParent[box]) items.push(boxItem[box]);
    return items;
  }

  /** @param {boolean} centres */
  revealSelected(centres) {
    const rect = this.selected < 0 ? undefined : this.scene?.rect(this.selected);
    if (rect) this.glide((camera) => camera.reveal(rect, centres));
  }

  /**
   * @param {Scene} scene
   * @param {number[]} [anchors] the first of these items that both scenes have stays where it is on screen;
   *   if there is none the picture starts afresh
   */
  show(scene, anchors = []) {
    const { camera, scene: before } = this;
    this.#advance(Infinity);
    this.#measure();
    this.scene = scene;
    this.selected = this.hovered = -1;
    camera.bounds = scene.bounds;
    const anchor = anchors.find((item) => before && before.boxOf(item) >= 0 && scene.boxOf(item) >= 0);
    const [from, to] = [before?.boxOf(anchor) ?? -1, scene.boxOf(anchor)];
    if (before && from >= 0) {
      const [old, now] = [before.rect(from), scene.rect(to)];
      const share = scene.runsDown ? [0.5, 0] : [0, 0.5];
      const dx = now.x - old.x + share[0] * (now.width - old.width);
      const dy = now.y - old.y + share[1] * (now.height - old.height);
      camera.x -= dx * camera.scale;
      camera.y -= dy * camera.scale;
      this.isSteered = true;
      const hasMoved = scene.header.boxes !== before.header.boxes;
      const poseAt = hasMoved && transition(before, scene, dx, dy);
      if (poseAt)
        this.#animate('boxes', (progress) => (this.#pose = progress < 1 ? poseAt(progress) : undefined));
    } else {
      this.isSteered = false;
      this.#begin();
    }
    this.invalidate();
  }

  /** @param {(camera: Camera) => void} move */
  steer(move) {
    delete this.#motions.camera;
    this.isSteered = true;
    move(this.camera);
    this.invalidate();
  }

  /**
   * Like `steer`, smoothly.
   * @param {(camera: Camera) => void} move
   */
  glide(move) {
    const { camera } = this;
    this.#measure();
    const start = { x: camera.x, y: camera.y, scale: camera.scale };
    this.#motions.camera?.step(1);
    this.steer(move);
    const { x, y, scale } = camera;
    if (x === start.x && y === start.y && scale === start.scale) return;
    this.#animate('camera', (progress) => {
      camera.x = start.x + (x - start.x) * progress;
      camera.y = start.y + (y - start.y) * progress;
      camera.scale = start.scale + (scale - start.scale) * progress;
    });
  }

  /**
   * @param {'camera' | 'boxes'} what
   * @param {(progress: number) => void} step
   */
  #animate(what, step) {
    if (allowsMotion()) this.#motions[what] = { startedAt: performance.now(), step };
  }

  /** @param {number} now */
  #advance(now) {
    for (const [what, { startedAt, step }] of Object.entries(this.#motions)) {
      const time = Math.min(1, (now - startedAt) / MOTION_MS);
      step(1 - (1 - time) ** 3);
      if (time < 1) this.invalidate();
      else delete this.#motions[what];
    }
  }

  invalidate() {
    this.#frame ||= requestAnimationFrame(() => this.paintNow());
  }

  paintNow() {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { canvas, scene, camera, ink, selected, hovered } = this;
    if (!scene || !ink) return;
    this.#advance(performance.now());
    const pixelRatio = devicePixelRatio;
    const [width, height] = [Math.round(camera.width * pixelRatio), Math.round(camera.height * pixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    paint({ context: this.#context, pixelRatio, scene, camera, ink, selected, hovered, pose: this.#pose });
    this.minimap.update();
  }
}
