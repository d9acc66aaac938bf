// A runner made of your own functions, over a state whose reads and writes are recorded.

import { LLMCall, mock, recordRun } from 'agentfootprint-wasm';
import { Chart } from 'agentfootprint-wasm/engine';

const writer = LLMCall.create({ provider: mock(), model: 'scripted' }).build();
const chart = Chart.create()
  .effect('look-up', (scope) => scope.set('customer', 'Ann'))
  .stage('compose', (scope) => scope.set('prompt', `${scope.get('customer')} asks: ${scope.message}`))
  .mount('write', writer, { into: 'draft', message: (scope) => scope.get('prompt') })
  .build((scope) => scope.get('draft'));

const recorder = recordRun(chart);
console.log(await chart.run('Are you open?'));
for (const { stageId, trace } of recorder.toRecording().snapshot.commitLog) {
  for (const { path } of trace) console.log(`${stageId} wrote ${path}`);
}

// It prints:
// echo: Ann asks: Are you open?
// look-up wrote customer
// compose wrote prompt
// write wrote draft
