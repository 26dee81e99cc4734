/**
 * The bytes of a module that a script carries as the base64 of its gzip.
 * @param {string} packed
 */
export function unpackWasm(packed) {
  const text = atob(packed);
  const gzipped = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) gzipped[i] = text.charCodeAt(i);
  return new Response(
    new Blob([gzipped]).stream().pipeThrough(new DecompressionStream('gzip')),
  ).arrayBuffer();
}
