// A scene as the core sends it: see docs/view-protocol.md.

export const NONE = 0xffffffff;
export const Kind = { OPERATOR: 0, INPUT: 1, OUTPUT: 2, CLOSED: 3, OPEN: 4, STUB: 5 };
export const Flag = { DIMMED: 1, MATCHED: 2, STACKED: 4, STUBBED: 8, SHARES_STUB: 16 };

/** @typedef {{x: number, y: number, width: number, height: number}} Rect */
/**
 * @typedef {object} ViewState
 * @property {string} [direction]
 * @property {string | number} [depth]
 * @property {string[]} [toggled]
 * @property {boolean} [details]
 * @property {string[]} [isolate]
 */
/**
 * @typedef {object} Header
 * @property {number} width
 * @property {number} height
 * @property {number} boxes
 * @property {number} edges
 * @property {ViewState} state
 * @property {number} operators
 * @property {number} hidden
 * @property {number} maxDepth
 * @property {{title: string, entries: {style: number, label: string}[]}} legend
 * @property {Record<string, [keyof typeof ARRAYS, number, number]>} columns
 */

const ARRAYS = { u8: Uint8Array, u32: Uint32Array, f32: Float32Array };
const decoder = new TextDecoder();

export class Scene {
  /** @type {string[]} */
  #strings = [];
  /** @type {Header} */
  header;
  /** @type {Record<string, Uint8Array | Uint32Array | Float32Array>} */
  columns;

  /**
   * @param {Uint8Array<ArrayBuffer>} bytes
   * @param {Scene} [base] what an answer to `flagsOnly` leaves out
   */
  constructor(bytes, base) {
    const headerEnd = 4 + new DataView(bytes.buffer).getUint32(0, true);
    this.header = { ...base?.header, ...JSON.parse(decoder.decode(bytes.subarray(4, headerEnd))) };
    this.columns = { ...base?.columns };
    for (const [name, [type, offset, count]] of Object.entries(this.header.columns)) {
      this.columns[name] = new ARRAYS[type](bytes.buffer, headerEnd + offset, count);
    }
    this.runsDown = this.header.state.direction !== 'right';
    /** @type {Rect} */
    this.bounds = { x: 0, y: 0, width: this.header.width, height: this.header.height };
  }

  /** @param {number} text */
  text(text) {
    const { textString, stringStarts, strings } = this.columns;
    const index = textString[text];
    return (this.#strings[index] ??= decoder.decode(
      strings.subarray(stringStarts[index], stringStarts[index + 1]),
    ));
  }

  /**
   * @param {number} box
   * @returns {Rect}
   */
  rect(box) {
    const [x, y, width, height] = this.columns.boxRect.subarray(4 * box, 4 * box + 4);
    return { x, y, width, height };
  }

  /** @param {number} box */
  isGroup(box) {
    return this.columns.boxKind[box] === Kind.CLOSED || this.columns.boxKind[box] === Kind.OPEN;
  }

  /**
   * @param {number | null | undefined} item
   * @returns {number} its box, or -1
   */
  boxOf(item) {
    const { boxItem, boxKind } = this.columns;
    if (item == null) return -1;
    let box = boxItem.indexOf(item);
    while (box >= 0 && boxKind[box] === Kind.STUB) box = boxItem.indexOf(item, box + 1);
    return box;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {number} the innermost box there, or -1
   */
  boxAt(x, y) {
    const { boxRect } = this.columns;
    for (let box = this.header.boxes - 1; box >= 0; box--) {
      const [dx, dy] = [x - boxRect[4 * box], y - boxRect[4 * box + 1]];
      if (dx >= 0 && dy >= 0 && dx <= boxRect[4 * box + 2] && dy <= boxRect[4 * box + 3]) return box;
    }
    return -1;
  }

  /**
   * @param {number} x
   * @param {number} y
   * @returns {number} a box that holds no other, or NONE
   */
  nearestBox(x, y) {
    const { boxRect, boxKind } = this.columns;
    let [nearest, least] = [NONE, Infinity];
    for (let box = 0; box < boxKind.length; box++) {
      const distance =
        Math.abs(boxRect[4 * box] + boxRect[4 * box + 2] / 2 - x) + Math.abs(boxRect[4 * box + 1] - y);
      if (distance < least && boxKind[box] < Kind.OPEN) [nearest, least] = [box, distance];
    }
    return nearest;
  }

  /**
   * @param {number} box
   * @param {0 | 1} end 0 for the edges that leave it, 1 for those that reach it
   * @returns {number[]} the boxes at their other ends
   */
  neighbours(box, end) {
    const { edgeEnds } = this.columns;
    const found = [];
    for (let at = end; at < edgeEnds.length; at += 2) if (edgeEnds[at] === box) found.push(edgeEnds[at ^ 1]);
    return found;
  }
}
