// A permission policy keeps a tool from running, and middleware keeps a card number from the model.

import { Agent, allow, defineTool, deny, mock } from 'agentfootprint-wasm';
import { PermissionPolicy } from 'agentfootprint-wasm/security';

const refund = defineTool({ name: 'refund', description: 'Refunds the order.', execute: () => console.log('Paid!') });
const permissionChecker = PermissionPolicy.fromRoles({ support: ['lookup'], billing: ['lookup', 'refund'] }, 'support');
const provider = mock({ replies: [{ toolCalls: [{ id: 'call-1', name: 'refund', args: {} }] }, 'I may not do that.'] });

const agent = Agent.create({ provider, model: 'scripted', permissionChecker })
  .tool(refund)
  .messageMiddleware({
    name: 'cards',
    onMessage: ({ content }) => (/\d{16}/.test(content) ? deny('It holds a card number.') : allow()),
  })
  .build();
agent.on('agentfootprint.permission.check', ({ payload }) => console.log(`${payload.target}: ${payload.result}`));

console.log(await agent.run('Refund my order.'));
await agent.run('My card is 4000000000000002.').catch((error) => console.log(error.code));

// It prints:
// refund: deny
// I may not do that.
// ERR_MESSAGE_DENIED
