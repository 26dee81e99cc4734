import { createImageEmbedder } from './embed-image.js';

/**
 * A markdown-it plugin that turns `![caption](model.pt2)` into a live graph. A relative link starts from
 * the file that the render's `env.path` names, as VitePress sets it.
 * @param {any} md The markdown-it instance, of whichever version the site has.
 * @param {import('./embed-image.js').PluginOptions} options
 */
export default function fxlens(md, options) {
  const embedImage = createImageEmbedder(options);
  const renderImage = md.renderer.rules.image;

  /** @type {(tokens: any[], index: number, settings: object, env: any, renderer: any) => string} */
  const renderGraphOrImage = (tokens, index, settings, env, renderer) => {
    const image = tokens[index];
    const caption = renderer.renderInlineAsText(image.children, settings, env);
    const embed = embedImage(image.attrGet('src'), caption, env?.realPath ?? env?.path);
    if (!embed) return renderImage(tokens, index, settings, env, renderer);
    // For Vue: v-pre keeps it from looking for a component, and it leaves SRC alone where it would try
    // to import src. Browsers mind neither.
    const { src, ...fallback } = embed.fallback;
    const element = renderer.renderAttrs({ attrs: Object.entries(embed.element) });
    const img = renderer.renderAttrs({ attrs: Object.entries({ SRC: src, ...fallback }) });
    return `<fx-lens v-pre${element}><img${img}></fx-lens>`;
  };
  md.renderer.rules.image = renderGraphOrImage;
}
