// The core's palette in one colour scheme, with what the page has changed through custom properties.

/** @typedef {{fill: string, stroke: string, title: string, detail: string}} BoxInk */
/** @typedef {{background: string, text: string, accent: string, match: string}} PageInk */
/**
 * @typedef {object} Palette
 * @property {{name: string, radius: number}[]} kinds
 * @property {{name: string, light: BoxInk, dark: BoxInk}[]} styles
 * @property {{name: string, width: number, dash: number[], light: string, dark: string}[]} edges
 * @property {{family: string, size: number, weight: number, align: CanvasTextAlign, ink: 'title' | 'detail'}[]} fonts
 * @property {PageInk} light
 * @property {PageInk} dark
 * @property {{length: number, width: number}} arrow
 * @property {number} stackOffset
 * @property {number} dimmed
 */
/** @typedef {ReturnType<typeof mixInk>} Ink */

/**
 * @param {Palette} palette
 * @param {'light' | 'dark'} scheme
 * @param {CSSStyleDeclaration} style
 */
export function mixInk(palette, scheme, style) {
  /** @type {(name: string, usual: string) => string} */
  const custom = (name, usual) => style.getPropertyValue(`--fx-${name}`).trim() || usual;
  const page = palette[scheme];
  return {
    ...palette,
    ...page,
    background: custom('background', page.background),
    accent: custom('accent', page.accent),
    styles: palette.styles.map(({ name, [scheme]: ink }) => ({
      ...ink,
      fill: custom(`${name}-fill`, ink.fill),
      stroke: custom(`${name}-stroke`, ink.stroke),
    })),
    edges: palette.edges.map((edge) => ({ ...edge, colour: custom('edge', edge[scheme]) })),
  };
}
