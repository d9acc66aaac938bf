import type { AgentfootprintEvent } from 'agentfootprint-wasm/slim';
import { useDeferredValue, useMemo, useState } from 'react';
import type { Run } from '../run/run.js';
import { orderOf } from '../run/steps.js';
import { isFields, numberOf, textOf } from '../run/values.js';
import { Empty, Note } from '../ui/Empty.js';
import { Field } from '../ui/Field.js';
import { count, duration, plural } from '../ui/format.js';
import { Icon } from '../ui/Icon.js';
import { JsonTree } from '../ui/JsonTree.js';
import { VirtualList } from '../ui/VirtualList.js';

/** A payload's values. Its keys would match nearly every search. */
function wordsOf(value: unknown): string {
  return Array.isArray(value) || isFields(value) ? Object.values(value).map(wordsOf).join(' ') : textOf(value);
}

function search(events: readonly AgentfootprintEvent[], query: string): readonly AgentfootprintEvent[] {
  const wanted = query.trim().toLowerCase();
  if (wanted === '') return events;
  // Repeated announcements share their payload, so each is read once.
  const verdicts = new Map<unknown, boolean>();
  const holds = (value: unknown): boolean => {
    if (!verdicts.has(value)) verdicts.set(value, wordsOf(value).toLowerCase().includes(wanted));
    return verdicts.get(value) === true;
  };
  return events.filter(({ type, meta, payload }) => holds(type) || holds(meta.runtimeStageId) || holds(payload));
}

const TELLING_FIELDS = ['toolName', 'source', 'sourceId', 'content', 'contentSummary', 'finalContent', 'error'];

function previewOf(payload: unknown): string {
  if (!isFields(payload)) return textOf(payload).slice(0, 200);
  const keys = new Set([...TELLING_FIELDS, ...Object.keys(payload)]);
  const filled = [...keys].filter((key) => payload[key] !== undefined && payload[key] !== '').slice(0, 5);
  return filled.map((key) => `${key}: ${textOf(payload[key]).slice(0, 120)}`).join(' · ');
}

const nameOf = ({ type }: AgentfootprintEvent): string => type.replace(/^agentfootprint\./, '');

interface Props {
  readonly run: Run;
  readonly cursor: number;
  readonly onStep: (step: number) => void;
}

export function EventsPanel({ run: { recording, steps, stepOf, start }, cursor, onStep }: Props) {
  const { events } = recording;
  // A runner's recording also has the events of its earlier runs.
  const origin = Math.min(start, numberOf(events[0]?.meta.wallClockMs) ?? start);
  const [query, setQuery] = useState('');
  const [chosen, setChosen] = useState<AgentfootprintEvent>();
  const settledQuery = useDeferredValue(query);
  const found = useMemo(() => search(events, settledQuery), [events, settledQuery]);
  const stageId = steps[cursor]?.id;
  const isHere = (event: AgentfootprintEvent | undefined): boolean => event?.meta.runtimeStageId === stageId;
  const shown = isHere(chosen) ? chosen : undefined;

  const row = (at: number) => {
    const event = found[at] as AgentfootprintEvent;
    const choose = (): void => {
      setChosen(event);
      onStep(stepOf.get(event.meta.runtimeStageId) ?? cursor);
    };
    return (
      <button className="event" data-here={isHere(event)} aria-current={event === chosen} onClick={choose}>
        <span className="muted small">{duration((numberOf(event.meta.wallClockMs) ?? origin) - origin)}</span>
        <span className="mono clip">{nameOf(event)}</span>
        <span className="muted small clip">{previewOf(event.payload)}</span>
      </button>
    );
  };
  return (
    <div className="events">
      <div className="stack padded">
        <div className="row">
          <Field
            label="Search events"
            isBare
            type="search"
            placeholder="Search types, stages and values"
            value={query}
            onChange={setQuery}
          />
          <span className="muted small fixed" role="status">
            {found.length < events.length && `${count(found.length)} of `}
            {plural(events.length, 'event')}
          </span>
        </div>
        {orderOf(textOf(events[0]?.meta.runtimeStageId)) > 0 && (
          <Note>These events begin partway through the run. A recorder drops the oldest past its maxEvents.</Note>
        )}
      </div>
      {found.length === 0 ? (
        <Empty icon="search" title={events.length === 0 ? 'This recording has no events' : 'No event matches'} />
      ) : (
        <VirtualList
          label="Events"
          length={found.length}
          current={shown ? found.indexOf(shown) : found.findIndex(isHere)}
          row={row}
        />
      )}
      {chosen && (
        <section className="event-detail" aria-label="Event">
          <div className="row">
            <h2 className="mono grow">{nameOf(chosen)}</h2>
            <button className="button quiet square" aria-label="Close the event" onClick={() => setChosen(undefined)}>
              <Icon name="close" />
            </button>
          </div>
          <JsonTree value={{ payload: chosen.payload, meta: chosen.meta }} />
        </section>
      )}
    </div>
  );
}
