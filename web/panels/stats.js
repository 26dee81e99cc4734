export async function statsTab() {}
