// Each feature at a size and at ten times that, in Node and in Chromium.

import { CASES, timeCases } from './features/cases.js';
import { inChromium } from './harness/chromium.js';

const inNode = await timeCases();
const inPage = await inChromium("import { timeCases } from './features/cases.js'; window.measure = timeCases;");

console.log('\nWall time in ms. A growth of 10 is linear, and 100 is quadratic.\n');
console.log(
  '| Feature | Size | Node | At ten times | Growth | Chromium | At ten times |\n| --- | --- | --: | --: | --: | --: | --: |',
);
const shown = (figure) => Number(figure.toPrecision(2));
for (const [at, [name, unit, size]] of CASES.entries()) {
  const figures = [...inNode[at], inNode[at][1] / inNode[at][0], ...inPage[at]];
  console.log(`| ${[name, `${size.toLocaleString('en')} ${unit}`, ...figures.map(shown)].join(' | ')} |`);
}
