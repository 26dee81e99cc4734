export async function tensorsTab() {}
