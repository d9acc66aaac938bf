import { type KeyboardEvent, type ReactNode, useId } from 'react';

interface Props<Name extends string> {
  readonly names: readonly Name[];
  readonly current: Name;
  readonly onChange: (name: Name) => void;
  readonly children: ReactNode;
}

export function Tabs<Name extends string>({ names, current, onChange, children }: Props<Name>) {
  const id = useId();
  const move = (event: KeyboardEvent): void => {
    const by = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (by === undefined) return;
    event.preventDefault();
    const next = (names.indexOf(current) + by + names.length) % names.length;
    onChange(names[next] ?? current);
    (event.currentTarget.children[next] as HTMLElement).focus();
  };
  return (
    <>
      <div className="tabs" role="tablist" onKeyDown={move}>
        {names.map((name) => (
          <button
            key={name}
            id={id + name}
            role="tab"
            aria-selected={name === current}
            tabIndex={name === current ? 0 : -1}
            onClick={() => onChange(name)}
          >
            {name}
          </button>
        ))}
      </div>
      <div key={current} className="tab-panel" role="tabpanel" aria-labelledby={id + current} tabIndex={0}>
        {children}
      </div>
    </>
  );
}
