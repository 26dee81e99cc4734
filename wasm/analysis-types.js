// The shapes of what diff, check and stats return.

/** @typedef {Pick<import('./types.js').CommonOptions, 'program' | 'signal' | 'onProgress' | 'onNotice'>} ReportOptions */

/**
 * @typedef {object} Difference A side that lacks the thing is null.
 * @property {string} name
 * @property {string | null} before
 * @property {string | null} after
 * @property {string} [program] When the files hold several.
 */

/**
 * @typedef {object} DiffNode A call, as the second model has it unless it was removed.
 * @property {string} name
 * @property {string} target
 * @property {string} module
 * @property {string} [type]
 * @property {string} [subgraph]
 * @property {string} [program]
 */

/** @typedef {'operator' | 'argument' | 'input' | 'dtype' | 'shape' | 'metadata' | 'outputs' | 'order'} NodeAspect */
/** @typedef {DiffNode & { was: string, differences: (Difference & { what: NodeAspect })[] }} ChangedNode */

/**
 * @typedef {object} DataDifference `data` is empty for a pickle whose bytes differ.
 * @property {string} name
 * @property {{ elements?: number, differing?: number, largest?: number | 'NaN' | 'Infinity' }} data
 * @property {string} [program]
 */

/**
 * @typedef {object} Diff
 * @property {boolean} different
 * @property {DiffNode[]} added
 * @property {DiffNode[]} removed
 * @property {ChangedNode[]} changed
 * @property {number} reshaped How many more nodes differ only as follows from their arguments.
 * @property {Difference[]} programs
 * @property {Difference[]} signature
 * @property {Difference[]} ranges
 * @property {Difference[]} guards
 * @property {(Difference | DataDifference)[]} constants
 * @property {(Difference | DataDifference)[]} weights
 */

/**
 * @typedef {object} Check
 * @property {{ kind: string, message: string }[]} problems
 * @property {{ kind: string, message: string }[]} notes
 * @property {{ name: string, entry: string, ordinary: boolean }[]} imports
 * @property {string[]} unjudged
 */

/**
 * @typedef {object} Cost
 * @property {number} parameters
 * @property {number} weight_bytes
 * @property {number} flops
 * @property {number} peak_activation_bytes
 * @property {number} nodes
 */

/**
 * @typedef {object} OperatorCost
 * @property {string} target
 * @property {number} calls
 * @property {number | null} flops
 * @property {'counted' | 'free' | 'no formula' | 'unknown sizes'} counting
 */

/**
 * @typedef {Cost & {
 *   program: string,
 *   subgraphs: number,
 *   unsized_values: number,
 *   dims: { symbol: string, value: number | null, from: 'given' | 'hint' | null }[],
 *   operators: OperatorCost[],
 *   modules: (Cost & { path: string, class: string, depth: number })[],
 * }} Stats
 */

export {};
