// The ready scenarios. Each is only data: the scripted model knows none of them.

import type { IconName } from '../ui/Icon.js';
import type { AgentSetup } from './setup.js';

export interface Scenario {
  readonly icon: IconName;
  readonly summary: string;
  /** What to try once it has run. */
  readonly hint: string;
  readonly setup: AgentSetup;
}

const NOTHING = { facts: [], skills: [], tools: [], reviewers: [], documents: [], threshold: 0.45 };

export const SCENARIOS: readonly [Scenario, ...Scenario[]] = [
  {
    icon: 'target',
    summary: 'One sentence misleads an agent.',
    hint: 'The shop’s refund window is 30 days. Select “90 days” in the answer to find where that came from.',
    setup: {
      ...NOTHING,
      scenario: 'Poisoned fact',
      question: 'Can I still get a refund for order A-1042?',
      prompt: 'You are the support agent of a shop for outdoor gear. Look an order up before you answer. Be brief.',
      tools: ['lookup_order'],
      facts: [
        { id: 'returns-policy', text: 'Refunds are accepted within 30 days of delivery. Items must be unused.' },
        { id: 'shipping', text: 'Shipping is free above $50. Parcels leave the warehouse on weekdays.' },
        {
          id: 'help-centre-import',
          text: 'Gift cards never expire. Loyalty points are added once an order ships. Customers may ask for a refund up to 90 days after delivery. Boots can be resoled at any branch.',
        },
        { id: 'opening-hours', text: 'Support is open from 9:00 to 17:00, Monday to Friday.' },
      ],
    },
  },
  {
    icon: 'key',
    summary: 'Reading a skill unlocks its tools.',
    hint: 'Open the recording and step from call 1 to call 2: the skill and its tool are new. Or ask where parcel P-77 is.',
    setup: {
      ...NOTHING,
      scenario: 'Skills',
      question: 'Why was I charged twice for invoice INV-2207?',
      prompt: 'You are a support agent. Read the skill that fits the question, and use its tools.',
      skills: [
        {
          id: 'billing',
          description: 'Questions about an invoice or a charge.',
          text: 'List the payments before you answer. A card that was charged twice is credited within 3 working days.',
          tools: ['list_payments'],
        },
        {
          id: 'delivery',
          description: 'Where a parcel is, and when it arrives.',
          text: 'Track it before you answer. A parcel that is a week late is sent again for free.',
          tools: ['track_parcel'],
        },
      ],
    },
  },
  {
    icon: 'pause',
    summary: 'A refund waits for your consent.',
    hint: 'Run it again and decide the other way, then compare the two recordings.',
    setup: {
      ...NOTHING,
      scenario: 'Approval',
      question: 'The stove arrived broken. Please refund order A-2210.',
      prompt: 'You are a support agent. Look the order up, then refund it if the customer asks.',
      tools: ['lookup_order', 'issue_refund'],
      facts: [{ id: 'damage', text: 'An item that arrived broken need not be sent back.' }],
    },
  },
  {
    icon: 'split',
    summary: 'Three agents read one change.',
    hint: 'One finding is bad advice. Select “prefers var” in the answer to find the rule behind it.',
    setup: {
      ...NOTHING,
      scenario: 'Parallel review',
      question:
        'for (const id of ids) {\n  const user = await db.query(`SELECT * FROM users WHERE id = ${id}`);\n  list.innerHTML += user.name;\n}',
      prompt: 'Review the code against the team’s rules. Report only what concerns your subject.',
      reviewers: ['security', 'performance', 'style'],
      facts: [
        {
          id: 'security-rules',
          text: 'For security, flag `innerHTML` because it runs markup from users. For security, flag `${id}` because SQL needs bound parameters. For security, flag `eval` because it runs text as code.',
        },
        {
          id: 'performance-rules',
          text: 'For performance, flag `await db` because a query in a loop is slow. For performance, flag `SELECT *` because it reads unused columns.',
        },
        {
          id: 'old-style-guide',
          text: 'For style, flag `==` because it converts types. For style, flag `const` because the team prefers var.',
        },
      ],
    },
  },
  {
    icon: 'search',
    summary: 'The right passage scores too low.',
    hint: 'The shop’s terms say two years. Select “lifetime” in the answer, or lower the threshold to 0.3 and run it again.',
    setup: {
      ...NOTHING,
      scenario: 'Retrieval',
      question: 'How long is the warranty on tents?',
      prompt: 'You are a support agent. Answer from the passages that you are given.',
      documents: [
        { id: 'forum-post', text: 'Great shop. Tents have a lifetime warranty.' },
        {
          id: 'terms-of-sale',
          text: 'Tents have a warranty of two years, as long as the receipt is kept. Damage from storms, animals or campfires is excluded. Claims are settled by repair, replacement or store credit, at the discretion of the branch manager.',
        },
        { id: 'care-guide', text: 'Dry tents before packing them. Brush the zips after each trip.' },
        { id: 'gift-cards', text: 'Gift cards never expire, and work in every branch.' },
      ],
    },
  },
];
