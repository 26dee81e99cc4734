// The shapes of what the API takes and returns.

/**
 * @typedef {object} CommonOptions
 * @property {string} [program] Which program of a package; the first by default.
 * @property {import('./model.js').Model} [other] The second model of a comparison.
 * @property {import('./source.js').Input | boolean} [weights] A safetensors file to put back in an export; for a
 *   hash or a diff, whether the data of weights counts.
 * @property {AbortSignal} [signal]
 * @property {(fraction: number) => void} [onProgress]
 * @property {(message: string) => void} [onNotice] Told what was mended or left out.
 */

/** @typedef {CommonOptions & Record<string, unknown>} Options */

/**
 * The flags of `fxlens convert`, in camel case. `formats()` says which of them each format takes.
 * @typedef {Options & {
 *   torch?: string,
 *   stripWeights?: boolean,
 *   device?: string,
 *   dropMeta?: string | string[],
 *   depth?: number | string,
 *   module?: string,
 *   direction?: string,
 *   scale?: number | string,
 * }} ExportOptions
 */

/**
 * @typedef {object} Value A tensor has the optional members as far as its file has them.
 * @property {string} name
 * @property {string} [type] `f32[2, s0]` or `Sym(s0)`.
 * @property {string} [dtype]
 * @property {(number | string)[]} [sizes] Symbolic ones are strings: `2*s0 - 2`.
 * @property {(number | string)[]} [strides]
 * @property {number | string} [storage_offset]
 * @property {string} [device]
 * @property {string} [layout]
 * @property {boolean} [requires_grad]
 */

/**
 * An input or an output. `kind` is as in PyTorch's graph signature, `target` is a weight's name in the state
 * dict, `constant` is what the program was specialized to, and `node` is the index of the node that defines it.
 * @typedef {Value & { kind: string, target?: string, persistent?: boolean, constant?: string, node: number }} Port
 */

/**
 * @typedef {object} Signature
 * @property {Port[]} inputs
 * @property {Port[]} outputs
 * @property {string} call The pytree structure, as in `(x, *, mask) -> {'logits': linear}`; empty if unknown.
 * @property {{ expression: string, min: number | null, max: number | null }[]} ranges
 * @property {string[]} guards
 */

/**
 * @typedef {object} GraphFacts
 * @property {string} name
 * @property {number} nodes Call nodes, subgraphs apart.
 * @property {Record<string, number>} operators From each target to its count of call nodes.
 * @property {number} subgraphs
 * @property {Record<string, { tensors: number, elements: number, bytes: number }>} [weights] By kind.
 * @property {string} [schema_version]
 * @property {Record<string, number>} [opset_version]
 * @property {string[]} [verifiers]
 * @property {Record<string, string>} metadata
 */

/**
 * @typedef {object} Info
 * @property {string} format
 * @property {string} description
 * @property {number} bytes
 * @property {string} [producer]
 * @property {'flat' | 'pickled' | 'raw'} [layout] Of an archive.
 * @property {{ name: string, bytes: number }[]} [contents] An archive's entries, but for its raw tensors.
 * @property {(GraphFacts & Signature)[]} graphs Their inputs are listed without the weights.
 */

export {};
