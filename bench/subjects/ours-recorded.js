import { recordRun } from '../../pkg/observe.js';
import { buildAgent } from './ours.js';

export async function createAgent(scenario) {
  const agent = await buildAgent(scenario);
  const { overlappingRuns, recorderPerRun, packRecording } = scenario.settings;

  if (scenario.settings.attachedRecorder && !recorderPerRun) {
    recordRun(agent);
    return { run: (message) => agent.run({ message }) };
  }

  async function runAlone(message) {
    const recorder = recordRun(agent);
    const answer = await agent.run({ message });
    if (packRecording) recorder.pack();
    recorder.stop();
    return answer;
  }

  // A recorder on the agent would hear every run in flight; one on a handle hears only its own.
  async function runAmongOthers(message) {
    const handle = agent.start({ message });
    const recorder = recordRun(handle);
    const answer = await handle.result;
    recorder.stop();
    return answer;
  }

  async function record(message) {
    const recorder = recordRun(agent);
    const answer = await agent.run({ message });
    recorder.stop();
    const jsonBytes = () => Buffer.byteLength(JSON.stringify(recorder.toRecording()));
    return { answer, packedBytes: recorder.pack().byteLength, jsonBytes };
  }

  return { run: overlappingRuns ? runAmongOthers : runAlone, record };
}
