import { OURS } from '../subjects/names.js';
import { WORKLOADS } from './catalog.js';

const FOR_ALL = {
  'non-ascii': { alphabet: 'unicode' },
  'object-results': { objectResults: true },
  'many-tools': { toolCount: 200 },
};

// The peers have no such feature, so these are compared with the peers' figures on the plain workload.
const FOR_OURS = {
  'wildcard-listener': { listenToEverything: true },
  'many-rules': { ruleCount: 200 },
  'recorder-per-run': { recorderPerRun: true },
};

function vary(base, [name, settings]) {
  return { ...base, name: `${base.name}/${name}`, variantOf: base.name, settings: { ...base.settings, ...settings } };
}

/** They keep their workload's targets: the speed must not depend on one convenient input. */
export const VARIANTS = WORKLOADS.filter(({ name }) => name === 'short-turn' || name === 'long-run').flatMap((base) => [
  ...Object.entries(FOR_ALL).map((variant) => vary(base, variant)),
  ...Object.entries(FOR_OURS).map((variant) => ({ ...vary(base, variant), subjects: OURS, peersFrom: base.name })),
]);
