// Self-consistency asks several times, and gives the most frequent answer.

import { mock, selfConsistency } from 'agentfootprint-wasm';

const provider = mock({ replies: ['54', '56', '56', '58', '56'] });
const voter = selfConsistency({ provider, model: 'scripted', systemPrompt: 'Give only the number.', samples: 5 });
console.log(await voter.run('What is 7 times 8?'));

// It prints:
// 56
