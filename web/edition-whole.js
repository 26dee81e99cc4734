// What the viewer offers with the whole core. `#edition` is this module or edition-read-only.js.
import { codeTab } from './panels/code.js';
import { statsTab } from './panels/stats.js';
import { tensorsTab } from './panels/tensors.js';

export { auditSections } from './panels/audit.js';
export { exportMenu } from './chrome/export-menu.js';

/** @type {boolean} */
export const isWhole = true;

/** @type {Record<string, import('./panels/side-panel.js').Tab>} */
export const furtherTabs = { tensors: tensorsTab, code: codeTab, stats: statsTab };
