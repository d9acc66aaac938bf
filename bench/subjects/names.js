// Each name is a file in this folder that exports `createAgent(scenario)`, which gives (a promise of):
//
//   run(message)      a promise of the answer
//   record?(message)  a promise of { answer, packedBytes?, jsonBytes }, where `jsonBytes` is a function
//
// With `scenario.endpoint` the agent streams from that server and passes each token to `scenario.onToken`. Without it,
// its model asks `scenario.reply(messageCount)`, which gives (a promise of) either `{ call }` or `{ answer }`.
//
// Those that take part in the graph workloads also export `createGraph(scenario)`, which gives `{ run }`.

export const OURS = ['ours', 'ours-recorded'];
export const PEERS = ['ai', 'openai-agents', 'langgraph'];
export const SUBJECTS = [...OURS, ...PEERS, 'floor'];
