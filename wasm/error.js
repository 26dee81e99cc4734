/** In the order of `fxl_status`. */
export const statusCodes = /** @type {const} */ ([
  'ok',
  'pending',
  'unrecognized',
  'malformed',
  'unsound',
  'too-large',
  'refused',
  'bad-request',
  'io',
  'out-of-memory',
]);

/** Bad input, a bad request, or a source or sink that failed. Its message names the place and the cause. */
export class FxlensError extends Error {
  name = 'FxlensError';

  /**
   * @param {(typeof statusCodes)[number]} code
   * @param {string} message
   * @param {ErrorOptions} [options]
   */
  constructor(code, message, options) {
    super(message, options);
    this.code = code;
  }
}
