const decoder = new TextDecoder();

/** @param {Uint8Array} bytes */
export const parseJson = (bytes) => JSON.parse(decoder.decode(bytes));
