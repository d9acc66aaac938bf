// The form in which the agent is defined.

import type { ReactNode } from 'react';
import { useObserved } from '../store/observable.js';
import { Field, TextArea } from '../ui/Field.js';
import { Icon } from '../ui/Icon.js';
import { draft, editDraft } from './draft.js';
import { EndpointForm } from './EndpointForm.js';
import { SCRIPTED_RULES } from './scripted-model.js';
import type { Passage } from './setup.js';
import { TOOL_NAMES } from './tools.js';

export function SetupEditor() {
  const { isScripted, prompt, facts, skills, tools, documents, threshold } = useObserved(draft);
  return (
    <section className="setup" aria-label="Agent">
      <div className="stack">
        <div className="row">
          <h2 className="grow">Model</h2>
          <div className="segments" role="group" aria-label="Who answers">
            <button aria-pressed={isScripted} onClick={() => editDraft({ isScripted: true })}>
              Scripted
            </button>
            <button aria-pressed={!isScripted} onClick={() => editDraft({ isScripted: false })}>
              Your endpoint
            </button>
          </div>
        </div>
        {isScripted ? <ScriptedRules /> : <EndpointForm />}
      </div>
      <div className="stack">
        <h2>System prompt</h2>
        <TextArea label="System prompt" isBare value={prompt} onChange={(prompt) => editDraft({ prompt })} />
      </div>
      {documents.length > 0 && (
        <>
          <div className="stack">
            <h2>Retrieval</h2>
            <label className="row small">
              Threshold
              <input
                className="grow"
                type="range"
                min={0}
                max={1}
                step={0.05}
                value={threshold}
                onChange={({ target }) => editDraft({ threshold: target.valueAsNumber })}
              />
              <span className="mono">{threshold.toFixed(2)}</span>
            </label>
            <p className="muted small">
              The three documents that share the most words with the message are let in, if they score this much.
            </p>
          </div>
          <Passages noun="document" items={documents} blank={{}} onChange={(documents) => editDraft({ documents })} />
        </>
      )}
      <Passages noun="fact" items={facts} blank={{}} onChange={(facts) => editDraft({ facts })} />
      <Passages
        noun="skill"
        items={skills}
        blank={{ description: '', tools: [] }}
        onChange={(skills) => editDraft({ skills })}
        more={(skill, edit) => (
          <>
            <Field
              label="When to read it"
              value={skill.description}
              onChange={(description) => edit({ description })}
            />
            <ToolChoice label="Unlocks" chosen={skill.tools} onChange={(tools) => edit({ tools })} />
          </>
        )}
      />
      <div className="stack">
        <h2>Tools</h2>
        <ToolChoice label="Always offered" chosen={tools} onChange={(tools) => editDraft({ tools })} />
      </div>
    </section>
  );
}

const ScriptedRules = () => (
  <details className="muted small">
    <summary>A few rules stand in for a model, so no key is needed. They read only the context.</summary>
    <ul className="bullets">
      {SCRIPTED_RULES.map((rule) => (
        <li key={rule}>{rule}</li>
      ))}
      <li>Its tokens are estimated, and its prices are made up.</li>
    </ul>
  </details>
);

interface PassagesProps<Item extends Passage> {
  readonly noun: string;
  readonly items: readonly Item[];
  readonly blank: NoInfer<Omit<Item, keyof Passage>>;
  readonly onChange: (items: Item[]) => void;
  readonly more?: (item: Item, edit: (change: Partial<Item>) => void) => ReactNode;
}

function Passages<Item extends Passage>({ noun, items, blank, onChange, more }: PassagesProps<Item>) {
  const add = (): void => {
    let number = items.length + 1;
    while (items.some(({ id }) => id === `${noun}-${number}`)) number++;
    onChange([...items, { ...blank, id: `${noun}-${number}`, text: '' } as Item]);
  };
  return (
    <div className="stack">
      <div className="row">
        <h2 className="grow capital">{noun}s</h2>
        <button className="button quiet" onClick={add}>
          <Icon name="plus" /> Add a {noun}
        </button>
      </div>
      {items.map((item, at) => {
        const edit = (change: Partial<Item> | Partial<Passage>): void =>
          onChange(items.with(at, { ...item, ...change }));
        return (
          <div key={at} className="passage" data-source={noun}>
            <div className="row">
              <Field label={`Id of ${noun} ${at + 1}`} isBare value={item.id} onChange={(id) => edit({ id })} />
              <button
                className="button quiet square"
                aria-label={`Remove ${item.id}`}
                onClick={() => onChange(items.toSpliced(at, 1))}
              >
                <Icon name="trash" />
              </button>
            </div>
            <TextArea label={`Text of ${item.id}`} isBare value={item.text} onChange={(text) => edit({ text })} />
            {more && <div className="stack passage-more">{more(item, edit)}</div>}
          </div>
        );
      })}
    </div>
  );
}

interface ToolChoiceProps {
  readonly label: string;
  readonly chosen: readonly string[];
  readonly onChange: (chosen: string[]) => void;
}

const ToolChoice = ({ label, chosen, onChange }: ToolChoiceProps) => (
  <fieldset className="field">
    <legend>{label}</legend>
    <div className="row wrap">
      {TOOL_NAMES.map((name) => (
        <label key={name} className="choice">
          <input
            type="checkbox"
            checked={chosen.includes(name)}
            onChange={({ target }) =>
              onChange(target.checked ? [...chosen, name] : chosen.filter((tool) => tool !== name))
            }
          />
          {name}
        </label>
      ))}
    </div>
  </fieldset>
);
