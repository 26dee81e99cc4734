import { createImageEmbedder } from './embed-image.js';

/**
 * The part of a Markdown syntax tree's node that the plugin reads and writes.
 * @typedef {object} MarkdownNode
 * @property {string} type
 * @property {MarkdownNode[]} [children]
 * @property {string} [url]
 * @property {string | null} [alt]
 * @property {string} [identifier]
 * @property {unknown} [data]
 */

/**
 * @param {MarkdownNode} node
 * @returns {MarkdownNode[]}
 */
const descendants = (node) => [node, ...(node.children ?? []).flatMap(descendants)];

/**
 * A remark plugin that turns `![caption](model.pt2)` into a live graph, in Markdown and in MDX.
 * @param {import('./embed-image.js').PluginOptions} options
 * @returns {(tree: MarkdownNode, file: { path?: string }) => undefined}
 */
export default function fxlens(options) {
  const embedImage = createImageEmbedder(options);
  return (tree, file) => {
    const nodes = descendants(tree);
    const definitions = nodes.filter((node) => node.type === 'definition');
    for (const node of nodes.filter(({ type }) => type === 'image' || type === 'imageReference')) {
      const url = node.url ?? definitions.find(({ identifier }) => identifier === node.identifier)?.url;
      const embed = url && embedImage(url, node.alt ?? '', file.path);
      if (!embed) continue;
      // A type of its own hides the node from the site's image handling.
      node.type = 'fxLens';
      node.children = [];
      node.data = {
        hName: 'fx-lens',
        hProperties: embed.element,
        hChildren: [{ type: 'element', tagName: 'img', properties: embed.fallback, children: [] }],
      };
    }
  };
}
