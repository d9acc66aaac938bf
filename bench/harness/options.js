import { existsSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { OURS, SUBJECTS } from '../subjects/names.js';
import { WORKLOADS } from '../workloads/catalog.js';
import { VARIANTS } from '../workloads/variants.js';

const KNOWN = [...WORKLOADS, ...VARIANTS];
const names = (workloads) => workloads.map(({ name }) => name);

const USAGE = `Usage: node bench/run.js [workload...] [--rounds N] [--only subject,subject] [--variants] [--json file]

Workloads: ${names(WORKLOADS).join(', ')}
Variants:  ${names(VARIANTS).join(', ')}
Subjects:  ${SUBJECTS.join(', ')}`;

const FLAGS = {
  rounds: { type: 'string', default: '5' },
  only: { type: 'string', default: SUBJECTS.join(',') },
  variants: { type: 'boolean', default: false },
  json: { type: 'string' },
  help: { type: 'boolean', default: false },
};

/** Reads the command line, or ends the process with the usage text. */
export function readOptions(args) {
  try {
    const { values, positionals } = parseArgs({ args, options: FLAGS, allowPositionals: true });
    if (values.help) {
      console.log(USAGE);
      process.exit(0);
    }
    return {
      workloads: selectWorkloads(positionals, values.variants),
      rounds: readRounds(values.rounds),
      subjects: selectSubjects(values.only.split(',')),
      json: values.json,
    };
  } catch (error) {
    console.error(`${error.message}\n\n${USAGE}`);
    process.exit(2);
  }
}

function readRounds(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new Error(`--rounds takes a positive integer, not "${text}".`);
  return Number(text);
}

function selectWorkloads(asked, withVariants) {
  refuseUnknown('workload', asked, names(KNOWN));
  const wanted = new Set(asked.length > 0 ? asked : names(WORKLOADS));
  for (const variant of VARIANTS) {
    if (withVariants && wanted.has(variant.variantOf)) wanted.add(variant.name);
    if (variant.peersFrom && wanted.has(variant.name)) wanted.add(variant.peersFrom);
  }
  return KNOWN.filter(({ name }) => wanted.has(name));
}

function selectSubjects(asked) {
  refuseUnknown('subject', asked, SUBJECTS);
  if (asked.some((name) => OURS.includes(name)) && !existsSync(new URL('../../pkg/index.js', import.meta.url))) {
    throw new Error('The package is not built. Run `npm run build`, or leave it out with --only.');
  }
  return SUBJECTS.filter((name) => asked.includes(name));
}

function refuseUnknown(kind, asked, known) {
  const unknown = asked.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new Error(`There is no ${kind} named "${unknown}".`);
}
