// What an embedded viewer offers. Its core has no writers or passes, and the reports of the first tabs only.

export const auditSections = () => [];

export const exportMenu = () => null;

export const isWhole = false;

export const furtherTabs = {};
