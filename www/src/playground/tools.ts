// The tools of the scenarios. They read a small made-up shop, and change nothing outside the page.

import { defineTool, type Tool } from 'agentfootprint-wasm/slim';

const ORDERS = new Map([
  ['A-1042', { item: 'two-person tent', days: 47, price: 240 }],
  ['A-2210', { item: 'camping stove', days: 3, price: 64 }],
]);
const PAYMENTS = new Map([['INV-2207', 'two payments of $89, a minute apart']]);
const PARCELS = new Map([['P-77', 'at the local depot, and arrives tomorrow']]);

function find<T>(table: ReadonlyMap<string, T>, id: string): T {
  const found = table.get(id);
  if (found === undefined) throw new Error(`${id} is not known. The shop has ${[...table.keys()].join(' and ')}.`);
  return found;
}

function tool(name: string, description: string, field: string, run: (id: string) => string, checkIn?: 'always'): Tool {
  const inputSchema = { type: 'object', properties: { [field]: { type: 'string' } }, required: [field] } as const;
  return defineTool({ name, description, inputSchema, checkIn, execute: (args) => run(String(args[field])) });
}

const lookUp = (id: string): string =>
  `Order ${id}, a ${find(ORDERS, id).item}, was delivered ${find(ORDERS, id).days} days ago.`;
const refund = (id: string): string => `$${find(ORDERS, id).price} was refunded for order ${id}.`;

const TOOLS = new Map(
  [
    tool('lookup_order', 'Finds an order by its number.', 'order', lookUp),
    tool('issue_refund', 'Pays an order back. A person must consent.', 'order', refund, 'always'),
    tool('list_payments', 'Lists the payments of an invoice.', 'invoice', (id) => `${id} has ${find(PAYMENTS, id)}.`),
    tool('track_parcel', 'Says where a parcel is.', 'parcel', (id) => `Parcel ${id} is ${find(PARCELS, id)}.`),
  ].map((defined) => [defined.schema.name, defined]),
);

export const TOOL_NAMES = [...TOOLS.keys()];

export function toolNamed(name: string): Tool {
  const found = TOOLS.get(name);
  if (found === undefined) throw new Error(`The playground has no tool '${name}'.`);
  return found;
}
