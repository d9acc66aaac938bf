import type { InputHTMLAttributes } from 'react';

interface Props {
  readonly label: string;
  readonly value: string;
  readonly onChange: (value: string) => void;
  /** The label is for screen readers only. */
  readonly isBare?: boolean;
}

type InputProps = Props & Omit<InputHTMLAttributes<HTMLInputElement>, keyof Props>;

export const Field = ({ label, onChange, isBare, ...input }: InputProps) => (
  <label className="field">
    <span className={isBare ? 'unseen' : undefined}>{label}</span>
    <input autoComplete="off" spellCheck={false} {...input} onChange={({ target }) => onChange(target.value)} />
  </label>
);

export const TextArea = ({ label, value, onChange, isBare }: Props) => (
  <label className="field">
    <span className={isBare ? 'unseen' : undefined}>{label}</span>
    <textarea aria-label={label} spellCheck={false} value={value} onChange={({ target }) => onChange(target.value)} />
  </label>
);
