import { recordRun } from '../../pkg/node/observe.js';
import { buildAgent, buildGraph } from './ours.js';

export const createAgent = async (scenario) => recorded(await buildAgent(scenario), scenario);
export const createGraph = (scenario) => recorded(buildGraph(scenario), scenario);

function recorded(agent, scenario) {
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
