import { useObserved } from '../store/observable.js';
import { Field } from '../ui/Field.js';
import { APIS, endpoint, type Endpoint } from './endpoint.js';

interface Props {
  /** Stands in for the playground's own choice of model. Without `onChange`, it is fixed. */
  readonly model?: { readonly name: string; readonly onChange?: (name: string) => void };
}

export function EndpointForm({ model }: Props) {
  const own = useObserved(endpoint);
  const bound = (field: Exclude<keyof Endpoint, 'api'>) => ({
    value: own[field],
    onChange: (value: string) => endpoint.set({ ...own, [field]: value }),
  });
  // The key is cleared, so that one vendor's does not go to another.
  const choose = (api: Endpoint['api']): void =>
    endpoint.set({ ...own, api, baseURL: APIS[api].baseURL, model: APIS[api].model, apiKey: '' });
  const price = { type: 'number', min: 0, step: 'any', placeholder: 'Optional' };
  return (
    <div className="endpoint">
      <label className="field">
        <span>API</span>
        <select value={own.api} onChange={({ target }) => choose(target.value as Endpoint['api'])}>
          {Object.entries(APIS).map(([api, { label }]) => (
            <option key={api} value={api}>
              {label}
            </option>
          ))}
        </select>
      </label>
      {model ? (
        <Field
          label="Model"
          value={model.name}
          readOnly={!model.onChange}
          onChange={(name) => model.onChange?.(name)}
        />
      ) : (
        <Field label="Model" {...bound('model')} />
      )}
      <Field label="Base URL" {...bound('baseURL')} />
      {/* Not a password field, which the browser would offer to save. */}
      <Field label="API key" className="secret" placeholder="If it needs one" {...bound('apiKey')} />
      {(!model || model.onChange) && (
        <>
          <Field label="$ per million tokens in" {...price} {...bound('inputPrice')} />
          <Field label="$ per million tokens out" {...price} {...bound('outputPrice')} />
        </>
      )}
      <p className="muted small">
        The key stays in this tab’s memory and goes only to this URL. The server must allow requests from {origin}.
      </p>
    </div>
  );
}
