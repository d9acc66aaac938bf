import type { Totals } from '../run/run.js';
import { count, dollars, duration } from '../ui/format.js';

export function RunTotals({ totals: { ms, calls, tools, input, output, usd } }: { readonly totals: Totals }) {
  const figures = {
    Time: duration(ms),
    'Model calls': count(calls),
    'Tool calls': count(tools),
    Tokens: `${count(input)} in · ${count(output)} out`,
    Cost: usd === undefined ? 'Not priced' : dollars(usd),
  };
  return (
    <dl className="totals">
      {Object.entries(figures).map(([name, figure]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
