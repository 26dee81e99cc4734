// The sources of cJSON and zlib, which both builds compile. On Debian they come, with the distribution's
// security patches, from its source packages; elsewhere CMake fetches the upstream releases.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cache, findProgram, program, run } from './system.js';

const LIBRARIES = ['cjson', 'zlib'];

/** @param {string} destination */
function fetchDebianSources(destination) {
  program('dpkg-source', 'dpkg-dev');
  console.error(`Fetching the sources of cJSON and zlib into ${destination}`);
  mkdirSync(cache, { recursive: true });
  const work = mkdtempSync(join(cache, 'fetch-'));
  try {
    for (const folder of ['lists/partial', 'cache', 'parts', 'sources']) {
      mkdirSync(join(work, folder), { recursive: true });
    }
    // A private apt state needs no root and leaves the system's alone.
    const format = '$(REPO_URI) $(RELEASE) $(COMPONENT)';
    const query = ['indextargets', '--no-release-info', '--format', format, 'Created-By: Packages'];
    const targets = run('apt-get', query, { stdio: 'pipe' }).split('\n');
    const ownSuites = new Set(
      targets.filter((line) => /\/(debian|debian-security|ubuntu)\/ \S+ \w+$/.test(line)),
    );
    writeFileSync(join(work, 'sources.list'), [...ownSuites].map((line) => `deb-src ${line}\n`).join(''));
    const options = [
      `Dir::Etc::SourceList=${work}/sources.list`,
      `Dir::Etc::SourceParts=${work}/parts`,
      `Dir::State::Lists=${work}/lists`,
      `Dir::Cache=${work}/cache`,
    ].flatMap((option) => ['-o', option]);
    // Another vendor's repository may offer no sources; what matters is whether the next step succeeds.
    run('sh', ['-c', 'apt-get "$@" || true', 'sh', ...options, 'update'], { stdio: 'pipe' });
    run('apt-get', [...options, 'source', ...LIBRARIES], { cwd: work, stdio: 'pipe' });
    for (const entry of readdirSync(work, { withFileTypes: true })) {
      const library = LIBRARIES.find((name) => entry.isDirectory() && entry.name.startsWith(`${name}-`));
      if (library) renameSync(join(work, entry.name), join(work, 'sources', library));
    }
    if (!existsSync(destination)) renameSync(join(work, 'sources'), destination);
  } finally {
    rmSync(work, { recursive: true, force: true });
  }
}

/** @returns {Record<string, string>} each library's folder; empty where CMake has to fetch them */
export function librarySources() {
  const folder = join(cache, 'sources');
  if (!existsSync(folder)) {
    if (!findProgram('apt-get')) return {};
    fetchDebianSources(folder);
  }
  return Object.fromEntries(LIBRARIES.map((name) => [name, join(folder, name)]));
}
