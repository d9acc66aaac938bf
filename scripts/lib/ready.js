import { buildPackage } from './build.js';
import { installPackages, installToolchain } from './setup.js';

/** Takes a fresh clone to a built package. */
export async function setUpAndBuild(options) {
  installPackages();
  installToolchain();
  await buildPackage(options);
}
