// Moves boxes from where one scene had them to where the next has them, so that the eye can follow.
import { Kind, NONE } from './scene.js';

/** @typedef {import('./scene.js').Scene} Scene */
/** @typedef {{rects: Float32Array, isNew: Uint8Array, fade: number}} Pose */

const MOST_BOXES = 4000;

/**
 * @param {Scene} before
 * @param {Scene} after
 * @param {number} dx how far the anchor moved in the picture
 * @param {number} dy
 * @returns {((progress: number) => Pose) | undefined} nothing for a scene too large to animate
 */
export function transition(before, after, dx, dy) {
  if (Math.max(before.header.boxes, after.header.boxes) > MOST_BOXES) return undefined;
  /** @type {Map<number, number>} */
  const boxesBefore = new Map();
  before.columns.boxItem.forEach((item, box) => {
    if (before.columns.boxKind[box] !== Kind.STUB) boxesBefore.set(item, box);
  });

  const { boxRect, boxItem, boxKind, boxParent } = after.columns;
  const starts = Float32Array.from(boxRect);
  const isNew = new Uint8Array(boxItem.length);
  boxItem.forEach((item, box) => {
    const old = boxKind[box] === Kind.STUB ? undefined : boxesBefore.get(item);
    const parent = boxParent[box];
    isNew[box] = +(old === undefined);
    if (old !== undefined) {
      const { x, y, width, height } = before.rect(old);
      starts.set([x + dx, y + dy, width, height], 4 * box);
    } else if (parent !== NONE) {
      // It grows out of its group.
      for (const axis of [0, 1]) {
        const shrink = starts[4 * parent + 2 + axis] / boxRect[4 * parent + 2 + axis];
        const offset = boxRect[4 * box + axis] - boxRect[4 * parent + axis];
        starts[4 * box + axis] = starts[4 * parent + axis] + offset * shrink;
        starts[4 * box + 2 + axis] *= shrink;
      }
    }
  });
  return (progress) => ({
    rects: starts.map((start, at) => start + (boxRect[at] - start) * progress),
    isNew,
    fade: progress ** 6,
  });
}
