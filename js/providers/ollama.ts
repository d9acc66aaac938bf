// Ollama's own chat API.

import * as is from '../check.js';
import { addressOf, environment, httpRulesWithout, type HttpProviderOptions, keyFromEnvironment } from './http.js';
import { onlyOne, RemoteProvider } from './remote.js';

/** `baseURL` defaults to `OLLAMA_HOST`, else `http://localhost:11434`, and `defaultModel` to `llama3.2`. */
export interface OllamaProviderOptions extends Omit<HttpProviderOptions, 'carriesForcedToolChoice'> {
  /** Another name for `baseURL`. It may be only a host, as in `OLLAMA_HOST`. */
  readonly baseUrl?: string;
  /** Another name for `baseUrl`. */
  readonly host?: string;
  /** Whether the model reasons, or how much. By default, the model's own choice, or yes with a thinking budget. */
  readonly think?: boolean | 'low' | 'medium' | 'high';
  /** How long the model stays loaded: seconds, or a duration such as `10m`. */
  readonly keepAlive?: string | number;
  /** The context window in tokens. Ollama drops the start of a longer prompt, and reports nothing. */
  readonly numCtx?: number;
  /** Another name for `timeout`. */
  readonly timeoutMs?: number;
  /** Another name for `fetch`. */
  readonly _fetch?: HttpProviderOptions['fetch'];
}

/** A bare host has Ollama's port. `/v1` is the root of its other API. */
function urlOf(host: string | undefined): string | undefined {
  const [, name, port = ':11434', path] = /^(\[[\da-f:]+\]|[\w.-]*)(:\d+)?(\/.*)?$/i.exec(host?.trim() ?? '/') ?? [];
  const isBare = name !== undefined && (name !== '' || host?.trim().startsWith(':'));
  return (isBare ? `http://${name || '127.0.0.1'}${port}${path ?? ''}` : host)?.replace(/\/(v1|api)\/*$/, '');
}

function withModel(model?: string | OllamaProviderOptions, options: OllamaProviderOptions = {}): OllamaProviderOptions {
  if (model !== undefined) is.check('ollama(): the model or the options', model, is.either(is.string, is.object));
  if (typeof model !== 'string') return model ?? options;
  is.check('ollama(): `options`', options, is.object);
  return { ...options, defaultModel: onlyOne('ollama()', { ...options, model }, 'model', 'defaultModel') };
}

/** Ollama's own chat API. */
export class OllamaProvider extends RemoteProvider {
  constructor(model?: string | OllamaProviderOptions, more?: OllamaProviderOptions) {
    const [where, options] = ['ollama()', withModel(model, more)];
    const rules = httpRulesWithout('carriesForcedToolChoice');
    const host: is.Rule = [(value) => typeof value === 'string' && rules.baseURL[0](urlOf(value)), 'a host or a URL'];
    is.checkOptions(where, options, {
      ...rules,
      baseURL: host,
      baseUrl: host,
      host,
      think: is.either(is.boolean, is.oneOf('low', 'medium', 'high')),
      keepAlive: is.either(is.text, is.finite),
      numCtx: is.positiveInteger,
      timeoutMs: is.positive,
      _fetch: is.func,
    });
    const named = urlOf(environment('OLLAMA_HOST'));
    const url = urlOf(onlyOne(where, options, 'baseURL', 'baseUrl', 'host'));
    const address = addressOf(
      url ?? (named ? undefined : 'http://localhost:11434'),
      'https://ollama.com',
      'OLLAMA_HOST',
      named,
    );
    const { think, keepAlive, numCtx } = options;
    super(options, {
      name: 'ollama',
      format: () => ({ ollama: { options: JSON.stringify({ think, keepAlive, numCtx }) } }),
      address,
      path: '/api/chat',
      defaults: {
        apiKey: keyFromEnvironment(address, 'OLLAMA_API_KEY'),
        timeout: onlyOne(where, options, 'timeout', 'timeoutMs'),
        fetch: onlyOne(where, options, 'fetch', '_fetch'),
        defaultModel: 'llama3.2',
        carriesForcedToolChoice: false,
        carriesOutputSchema: true,
      },
      carriesSystemMessages: true,
    });
  }
}

/** A model that Ollama serves, as in `ollama('qwen3')` or `ollama({ baseURL })`. */
export function ollama(model?: string | OllamaProviderOptions, options?: OllamaProviderOptions): OllamaProvider {
  return new OllamaProvider(model, options);
}
