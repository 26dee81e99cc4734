// Numbers as people read them.

const COUNT = new Intl.NumberFormat('en');
const BRIEF = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** @param {number} count */
export const formatCount = (count) => COUNT.format(count);

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

/**
 * @param {number} amount
 * @param {string[]} units each a thousand times the one before
 */
function scaled(amount, units) {
  let power = 0;
  while (amount / 1000 ** power >= 999.5 && power < units.length - 1) power++;
  return `${BRIEF.format(amount / 1000 ** power)}${units[power]}`;
}

/** @param {number} amount */
export const formatAmount = (amount) => scaled(amount, ['', ' k', ' M', ' G', ' T', ' P', ' E']);

/** @param {number} bytes */
export const formatBytes = (bytes) => scaled(bytes, [' B', ' kB', ' MB', ' GB', ' TB', ' PB']);

/**
 * A weight's value, to five digits.
 * @param {number} value
 */
export function formatNumber(value) {
  if (Number.isSafeInteger(value)) return String(value);
  const rounded = Number(value.toPrecision(5));
  return Math.abs(rounded) < 1e-4 || Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);
