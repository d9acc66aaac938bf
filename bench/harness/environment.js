import { readFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';

const readManifest = (folder) =>
  JSON.parse(readFileSync(new URL(`../${folder}/package.json`, import.meta.url), 'utf8'));

/** What a reader needs to compare two reports. Versions are those installed, not those asked for. */
export function describeEnvironment() {
  const peers = Object.keys(readManifest('.').dependencies);
  return {
    node: process.versions.node,
    platform: `${process.platform} ${process.arch}`,
    cpu: cpus()[0]?.model ?? 'unknown CPU',
    cores: availableParallelism(),
    peers: Object.fromEntries(peers.map((name) => [name, readManifest(`node_modules/${name}`).version])),
  };
}
