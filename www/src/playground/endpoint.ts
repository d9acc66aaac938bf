// The user's own model. All of it, the key included, is in this variable and nowhere else.

import { browserAnthropic, gemini, type LLMProvider, ollama, openai } from 'agentfootprint-wasm/slim';
import { Observable } from '../store/observable.js';
import type { Prices } from './setup.js';

interface Connection {
  readonly baseURL: string;
  readonly apiKey: string;
}

interface Api {
  readonly label: string;
  readonly baseURL: string;
  readonly model: string;
  readonly connect: (connection: Connection) => LLMProvider;
}

export const APIS = {
  openai: {
    label: 'OpenAI or compatible',
    baseURL: 'https://api.openai.com/v1',
    model: 'gpt-4o-mini',
    connect: openai,
  },
  anthropic: {
    label: 'Anthropic',
    baseURL: 'https://api.anthropic.com',
    model: 'claude-sonnet-4-5',
    connect: browserAnthropic,
  },
  gemini: {
    label: 'Gemini',
    baseURL: 'https://generativelanguage.googleapis.com',
    model: 'gemini-2.5-flash',
    connect: gemini,
  },
  ollama: { label: 'Ollama', baseURL: 'http://localhost:11434', model: 'llama3.2', connect: ollama },
} satisfies Record<string, Api>;

export interface Endpoint extends Connection {
  readonly api: keyof typeof APIS;
  readonly model: string;
  readonly inputPrice: string;
  readonly outputPrice: string;
}

export const endpoint = new Observable<Endpoint>({
  api: 'openai',
  baseURL: APIS.openai.baseURL,
  model: APIS.openai.model,
  apiKey: '',
  inputPrice: '',
  outputPrice: '',
});

export function connect({ api, baseURL, apiKey }: Endpoint): LLMProvider {
  if (!/^https?:\/\/./i.test(baseURL.trim())) throw new Error('The base URL must start with http:// or https://.');
  if (apiKey.trim() === '' && api !== 'ollama' && baseURL.trim() === APIS[api].baseURL)
    throw new Error(`${new URL(baseURL).host} needs an API key.`);
  return APIS[api].connect({ baseURL: baseURL.trim(), apiKey: apiKey.trim() });
}

export function pricesOf({ inputPrice, outputPrice }: Endpoint): Prices | undefined {
  if (inputPrice === '' && outputPrice === '') return undefined;
  const [input, output] = [Number(inputPrice), Number(outputPrice)];
  if (!(input >= 0 && output >= 0)) throw new Error('A price must be a number of 0 or more.');
  return { input, output };
}

/** The library masks only keys of 12 characters or more by itself. */
export const secretsOf = ({ apiKey }: Endpoint): string[] => [apiKey.trim()].filter(Boolean);
