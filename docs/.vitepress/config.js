// The manual as a site: the README is its front page. `npm run docs` builds it into build/site.
import { cpSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import fxlens from '../../plugins/markdown-it.js';
import { root } from '../../tools/system.js';

const base = process.env.FXLENS_SITE_BASE ?? '/';
const publicDir = join(root, 'build/site-public');
const read = (path) => readFileSync(join(root, path), 'utf8');

cpSync(join(root, 'dist/viewer'), join(publicDir, 'viewer'), { recursive: true });
cpSync(join(root, 'examples/gpt.pt2'), join(publicDir, 'viewer/gpt.pt2'));

// The sidebar follows the README's table of pages.
const listed = read('README.md').match(/(?<=^\|.*\]\()docs\/[\w-]+\.md/gm) ?? [];
const present = readdirSync(join(root, 'docs')).map((name) => `docs/${name}`);
const pages = [...new Set([...listed, ...present.filter((path) => path.endsWith('.md'))])];

export default {
  title: 'fxlens',
  description: JSON.parse(read('package.json')).description,
  base,
  srcDir: root,
  srcExclude: readdirSync(root)
    .filter((name) => name !== 'docs' && !name.endsWith('.md'))
    .flatMap((name) => [name, `${name}/**`]),
  rewrites: { 'README.md': 'index.md' },
  outDir: join(root, 'build/site'),
  cacheDir: join(root, 'build/site-cache'),
  vite: { publicDir },
  head: [
    ['script', { src: `${base}fxlens/fxlens.js`, defer: '' }],
    ['link', { rel: 'icon', href: `${base}viewer/icon.svg` }],
  ],
  // Without raw HTML, a <name> in the text is never taken for a Vue component.
  markdown: { html: false, config: (md) => md.use(fxlens, { publicDir, base }) },
  themeConfig: {
    nav: [
      { text: 'Live graphs', link: '/docs/live-graphs' },
      { text: 'Open the viewer', link: '/viewer/index.html?src=gpt.pt2', target: '_self' },
    ],
    sidebar: [
      { text: 'Overview', link: '/' },
      ...pages.map((path) => ({
        text: /^# (.*)/m.exec(read(path))[1].replaceAll('`', '').replaceAll('<', '&lt;'),
        link: `/${path.replace(/\.md$/, '')}`,
      })),
    ],
    search: { provider: 'local' },
  },
};
