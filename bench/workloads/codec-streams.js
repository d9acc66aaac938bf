import { cpuTimes } from '../harness/cpu-time.js';
import { median } from '../harness/median.js';

export const OTHER_CODECS = ['openai-responses', 'anthropic', 'gemini', 'ollama', 'bedrock'];

const WARM_UP_ROUNDS = 5;
const MEASURED_ROUNDS = 15;

/** The codecs take turns in one process, so that warming up and a busy spell fall on all of them. */
export async function* measure(prepare) {
  const codecs = [];
  for (const kind of ['openai', ...OTHER_CODECS]) {
    const providerOptions = { kind, ...(kind === 'bedrock' && { region: 'us-east-1' }) };
    codecs.push({ kind, times: [], ...(await prepare({ providerOptions })) });
  }
  for (let round = 0; round < WARM_UP_ROUNDS + MEASURED_ROUNDS; round++) {
    for (const { times, runChecked } of codecs) times.push(...(await cpuTimes(1, runChecked)));
  }
  const perToken = ({ times, scenario }) => median(times.slice(WARM_UP_ROUNDS)) / scenario.settings.answerTokens;
  for (const codec of codecs) {
    yield { [codec.kind]: perToken(codec), [`${codec.kind}/openai`]: perToken(codec) / perToken(codecs[0]) };
  }
}
