// What `aiSdk` takes. The shapes are written out, so that they fit whichever version of the AI SDK is installed.

/** An AI SDK language model, such as `openai('gpt-4o')` from `@ai-sdk/openai`. */
export interface AiSdkModel {
  readonly specificationVersion: 'v2' | 'v3' | 'v4';
  readonly provider: string;
  readonly modelId: string;
  doGenerate(options: never): PromiseLike<unknown>;
  doStream(options: never): PromiseLike<unknown>;
}

/** An AI SDK provider or registry, or any function, that gives the model with an id. */
export type AiSdkModels = ((modelId: never) => AiSdkModel) | { languageModel(modelId: never): AiSdkModel };

/** A model's notice that it ignored or changed something. Its other fields depend on the specification version. */
export interface AiSdkWarning {
  readonly type: string;
  readonly [detail: string]: unknown;
}

/** What `aiSdk` takes beside the model. */
export interface AiSdkOptions {
  /** The provider's name in events and errors. By default a model's `provider`, or else `ai-sdk`. */
  readonly name?: string;
  /** A vendor's own settings, by its name, as in the AI SDK. */
  readonly providerOptions?: Readonly<Record<string, Readonly<Record<string, unknown>>>>;
  readonly topP?: number;
  readonly topK?: number;
  readonly presencePenalty?: number;
  readonly frequencyPenalty?: number;
  readonly seed?: number;
  /** Whether the model heeds a forced tool choice. True by default. */
  readonly carriesForcedToolChoice?: boolean;
  /** Whether the model heeds an output schema. True by default, unless its `supportsStructuredOutputs` is false. */
  readonly carriesOutputSchema?: boolean;
  /** Gets each of the model's warnings. What it throws is ignored. */
  readonly onWarning?: (warning: AiSdkWarning) => unknown;
}
