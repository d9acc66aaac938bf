// AgentCore Memory's data plane on loopback, with the limits of its API reference.

import { once } from 'node:events';
import { createServer } from 'node:http';

export const MEMORY_ID = 'support-0123456789';

const ACTOR = /^[a-zA-Z0-9][\w/-]{0,254}$/;
const SESSION = /^[a-zA-Z0-9][\w-]{0,99}$/;

function paged(key, items, { maxResults = 20, nextToken = '0' }) {
  if (!(maxResults >= 1 && maxResults <= 100)) throw new Error('maxResults');
  const end = Number(nextToken) + maxResults;
  return { [key]: items.slice(Number(nextToken), end), nextToken: end < items.length ? `${end}` : undefined };
}

export async function startAgentCore() {
  const [sessions, records, requests] = [new Map(), new Map(), []];
  let made = 0;
  const eventsOf = (actorId, sessionId) => {
    if (!ACTOR.test(actorId) || !SESSION.test(sessionId)) throw new Error('actorId or sessionId');
    const key = `${actorId} ${sessionId}`;
    return sessions.get(key) ?? sessions.set(key, new Map()).get(key);
  };
  const recordsIn = (namespace) => [...records.values()].filter(({ namespaces }) => namespaces.includes(namespace));
  const ROUTES = {
    'POST events'({ actorId, sessionId, eventTimestamp, payload }) {
      const event = { memoryId: MEMORY_ID, actorId, sessionId, eventId: `${++made}#ab`, eventTimestamp, payload };
      eventsOf(actorId, sessionId).set(event.eventId, event);
      // The service's long-term strategy, at its simplest.
      for (const { conversational } of payload.filter((part) => part.conversational?.role === 'USER')) {
        const namespaces = [`/actors/${actorId}/sessions/${sessionId}`];
        records.set(`mem-${made}`, { memoryRecordId: `mem-${made}`, content: conversational.content, namespaces });
      }
      return { event };
    },
    'POST actor/(.+)/sessions/([^/]+)'(body, actorId, sessionId) {
      const events = [...eventsOf(actorId, sessionId).values()].reverse();
      return paged(
        'events',
        events.map((event) => (body.includePayloads ? event : { ...event, payload: [] })),
        body,
      );
    },
    'DELETE actor/(.+)/sessions/(.+)/events/(.+)': (_, actorId, sessionId, eventId) => (
      eventsOf(actorId, sessionId).delete(eventId),
      { eventId }
    ),
    'POST retrieve'({ namespace, searchCriteria, ...body }) {
      const score = ({ content }) =>
        searchCriteria.searchQuery.split(' ').some((word) => content.text.includes(word)) ? 0.9 : 0.1;
      return paged(
        'memoryRecordSummaries',
        recordsIn(namespace).map((record) => ({ ...record, score: score(record) })),
        body,
      );
    },
    'POST memoryRecords': (body) => paged('memoryRecordSummaries', recordsIn(body.namespace), body),
    'DELETE memoryRecords/(.+)': (_, memoryRecordId) => (records.delete(memoryRecordId), { memoryRecordId }),
  };

  const server = createServer(async (request, response) => {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString() || '{}');
    requests.push({ url: request.url, body, authorization: request.headers.authorization });
    const asked = `${request.method} ${request.url.replace(`/memories/${MEMORY_ID}/`, '')}`;
    try {
      const [match, handle] = Object.entries(ROUTES)
        .map(([route, handle]) => [asked.match(`^${route}$`), handle])
        .find(([match]) => match);
      const reply = handle(body, ...match.slice(1).map(decodeURIComponent));
      response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(reply));
    } catch (error) {
      response
        .writeHead(400, { 'x-amzn-errortype': 'ValidationException' })
        .end(JSON.stringify({ message: `${asked}: ${error.message}` }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    endpoint: `http://127.0.0.1:${server.address().port}`,
    requests,
    eventsOf,
    stop: () => server.close().closeAllConnections(),
  };
}
