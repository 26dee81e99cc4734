// Mouse, trackpad and touch on the canvas.
import { clamp } from './camera.js';
import { Kind } from './scene.js';

// In CSS pixels.
const DRAG_SLACK = 5;
const LINE_HEIGHT = 32;
// In the picture's pixels: the title bar of an open group, and the part of it that holds the + or − sign.
const TITLE_BAR = 28;
const SIGN_WIDTH = 28;

/**
 * @param {import('./stage.js').Stage} stage
 * @param {object} actions
 * @param {() => boolean} actions.ownsWheel
 * @param {(item?: number) => void} actions.select
 * @param {(item: number, deep: boolean) => void} actions.toggle
 */
export function listenForGestures(stage, { ownsWheel, select, toggle }) {
  const { canvas, camera } = stage;
  /** @type {Map<number, {x: number, y: number}>} */
  const pointers = new Map();
  let travelled = 0;
  let hasToggled = false;

  /** @param {MouseEvent} event */
  function hit(event) {
    const { scene } = stage;
    const [x, y] = camera.toPicture(event.offsetX, event.offsetY);
    const box = scene?.boxAt(x, y) ?? -1;
    if (!scene || box < 0) return undefined;
    const rect = scene.rect(box);
    const isOnTitle = y - rect.y < TITLE_BAR;
    return {
      box,
      item: scene.columns.boxItem[box],
      isGroup: scene.isGroup(box),
      isBackdrop: scene.columns.boxKind[box] === Kind.OPEN && !isOnTitle,
      isOnSign: isOnTitle && rect.x + rect.width - x < SIGN_WIDTH,
    };
  }

  /** @param {ReturnType<typeof hit>} target */
  function hover(target) {
    const box = target && !target.isBackdrop ? target.box : -1;
    canvas.style.cursor = box < 0 ? '' : 'pointer';
    if (box !== stage.hovered) stage.invalidate();
    stage.hovered = box;
  }

  canvas.onpointerdown = (event) => {
    if (event.button > 1) return;
    if (pointers.size === 0) travelled = 0;
    pointers.set(event.pointerId, { x: event.offsetX, y: event.offsetY });
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    const last = pointers.get(event.pointerId);
    if (!last) return hover(hit(event));
    const now = { x: event.offsetX, y: event.offsetY };
    const [dx, dy] = [now.x - last.x, now.y - last.y];
    travelled = Math.max(travelled, Math.hypot(dx, dy));
    if (travelled < DRAG_SLACK) return;
    const other = [...pointers.values()].find((pointer) => pointer !== last);
    pointers.set(event.pointerId, now);
    canvas.style.cursor = 'grabbing';
    stage.steer(() => {
      if (!other) return camera.pan(dx, dy);
      const [before, after] = [last, now].map(({ x, y }) => Math.hypot(x - other.x, y - other.y) || 1);
      camera.pan(dx / 2, dy / 2);
      camera.zoom(after / before, (now.x + other.x) / 2, (now.y + other.y) / 2);
    });
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    pointers.delete(event.pointerId);
    canvas.style.cursor = '';
  };
  canvas.onpointerleave = () => hover(undefined);

  // A click selects, and one more on a group toggles it. That makes a double click, and works for taps too.
  canvas.onclick = (event) => {
    if (travelled >= DRAG_SLACK || (event.detail === 2 && hasToggled)) return;
    const target = hit(event);
    const isAgain = event.detail === 2 || (target?.box === stage.selected && !target.isBackdrop);
    hasToggled = Boolean(target?.isGroup && (isAgain || target.isOnSign));
    if (target && hasToggled) toggle(target.item, event.altKey || event.shiftKey);
    else select(target?.item);
  };

  const onWheel = (/** @type {WheelEvent} */ event) => {
    // A pinch on a trackpad arrives as the wheel with Ctrl.
    const zooms = event.ctrlKey || event.metaKey;
    if (!zooms && !event.shiftKey && !event.altKey && !ownsWheel()) return;
    event.preventDefault();
    const [dx, dy] = [event.deltaX, event.deltaY].map((delta) => delta * (event.deltaMode ? LINE_HEIGHT : 1));
    stage.steer(() => {
      if (zooms) camera.zoom(Math.exp(-clamp(dy, -24, 24) / 100), event.offsetX, event.offsetY);
      else if (event.shiftKey && dx === 0) camera.pan(-dy, 0);
      else camera.pan(-dx, -dy);
    });
  };
  canvas.addEventListener('wheel', onWheel, { passive: false });
}
