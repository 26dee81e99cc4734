// Where an arrow key leads from a box.
import { Kind, NONE } from './scene.js';

/** @typedef {import('./scene.js').Scene} Scene */

/**
 * @param {Scene} scene
 * @param {number} box
 * @param {1 | -1} step
 * @returns {number} the next or previous box in program order, or -1
 */
export function inOrder(scene, box, step) {
  const { boxKind } = scene.columns;
  do box += step;
  while (boxKind[box] === Kind.STUB);
  return box < boxKind.length ? Math.max(box, -1) : -1;
}

/**
 * Along the flow an arrow follows an edge, and across it goes to the nearest box on that side.
 * @param {Scene} scene
 * @param {number} from
 * @param {0 | 1} axis 0 for left and right
 * @param {1 | -1} step
 * @returns {number} a box, or -1
 */
export function walk(scene, from, axis, step) {
  if (from < 0) return inOrder(scene, -1, 1);
  const { boxRect, boxKind, boxParent } = scene.columns;
  /** @type {(box: number, on: number) => number} */
  const offset = (box, on) =>
    boxRect[4 * box + on] -
    boxRect[4 * from + on] +
    (boxRect[4 * box + 2 + on] - boxRect[4 * from + 2 + on]) / 2;
  /** @type {(boxes: number[]) => number} */
  const nearest = (boxes) => {
    const distance = (/** @type {number} */ box) =>
      Math.abs(offset(box, axis)) + 2 * Math.abs(offset(box, 1 - axis));
    return boxes.reduce((best, box) => (best < 0 || distance(box) < distance(best) ? box : best), -1);
  };

  if (scene.runsDown === (axis === 1)) {
    const linked = scene.neighbours(from, step > 0 ? 0 : 1);
    if (linked.length > 0) return nearest(linked);
    return step < 0 && boxParent[from] !== NONE ? boxParent[from] : inOrder(scene, from, step);
  }
  const isBeside = (/** @type {number} */ box) =>
    boxKind[box] !== Kind.STUB && boxKind[box] !== Kind.OPEN && offset(box, axis) * step > 1;
  return nearest([...boxKind.keys()].filter(isBeside));
}
