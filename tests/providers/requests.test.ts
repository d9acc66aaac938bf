// What each codec sends, beyond Chat Completions' plain fields.
import { ConverseCommand } from '@aws-sdk/client-bedrock-runtime';
import { Agent, defineInstruction, defineSteering } from 'agentfootprint-wasm';
import { describe, expect, test } from 'vitest';
import { refusal } from '../support/openai-server.ts';
import { failureOf, REQUEST } from './clients.ts';
import { bedrockClient, geminiClient } from './sdks.ts';
import { connectTo, WIRES } from './wires.ts';

const DONE = { text: ['Done.'] };
const SCHEMA = { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] };
const CLOSED = { ...SCHEMA, additionalProperties: false };
const TOOLS = [{ name: 't', description: 'd', inputSchema: SCHEMA }];
const CALL = { id: 'c1', name: 't', args: { city: 'Paris' } };
const LOOP = [
  ...REQUEST.messages,
  { role: 'assistant', content: '', toolCalls: [CALL] },
  { role: 'tool', toolCallId: 'c1', content: 'ok' },
];
const EVERYTHING = {
  systemPrompt: 'Be brief.',
  messages: LOOP,
  tools: TOOLS,
  temperature: 0,
  maxTokens: 9,
  outputSchema: SCHEMA,
};
const FORCED = { toolChoice: { type: 'tool', name: 't' } };
const [PNG, PDF] = ['image/png', 'application/pdf'].map((mediaType) => ({ mediaType, data: Uint8Array.of(1, 2, 3) }));
const at = (url, { mediaType }) => ({ mediaType, url });
const URL = 'https://files.test/a';
const attaching = (...attachments) => ({ messages: [{ role: 'user', content: 'Look', attachments }] });
const marker = (field, boundaryIndex, more) => ({ field, boundaryIndex, ttl: 'short', reason: 'r', ...more });
const MARKED = {
  systemPrompt: 'Be 😀.\n\nIt is noon.',
  tools: TOOLS,
  messages: LOOP,
  cacheMarkers: [marker('tools', 0), marker('system', 0, { boundaryChars: 6, ttl: 'long' }), marker('messages', 1)],
};
const CLAUDE = { model: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0' };

async function sent(name, request, options) {
  const { provider, requests } = await connectTo(WIRES[name], [WIRES[name].document(DONE)], options);
  await provider.complete({ ...REQUEST, ...request });
  return requests[0].body;
}

describe('openai', () => {
  test('an output schema', async () => {
    const { response_format } = await sent('openai', { outputSchema: SCHEMA });
    expect(response_format).toEqual({
      type: 'json_schema',
      json_schema: { name: 'output', schema: CLOSED, strict: true },
    });
  });

  test('attachments', async () => {
    expect((await sent('openai', attaching(PNG, at(URL, PNG), PDF))).messages[0].content).toEqual([
      { type: 'image_url', image_url: { url: 'data:image/png;base64,AQID' } },
      { type: 'image_url', image_url: { url: URL } },
      { type: 'file', file: { filename: 'document.pdf', file_data: 'data:application/pdf;base64,AQID' } },
      { type: 'text', text: 'Look' },
    ]);
  });
});

describe('openai-responses', () => {
  test('everything', async () => {
    expect(await sent('openai-responses', { ...EVERYTHING, ...FORCED, thinking: { budget: 4000 } })).toEqual({
      model: 'm',
      stream: false,
      store: false,
      include: ['reasoning.encrypted_content'],
      instructions: 'Be brief.',
      max_output_tokens: 9,
      temperature: 0,
      reasoning: { effort: 'medium', summary: 'auto' },
      text: { format: { type: 'json_schema', name: 'output', schema: CLOSED, strict: true } },
      tool_choice: { type: 'function', name: 't' },
      tools: [{ type: 'function', name: 't', description: 'd', parameters: SCHEMA, strict: false }],
      input: [
        { role: 'user', content: 'Hello' },
        { type: 'function_call', call_id: 'c1', name: 't', arguments: '{"city":"Paris"}' },
        { type: 'function_call_output', call_id: 'c1', output: 'ok' },
      ],
    });
  });

  test('attachments', async () => {
    expect((await sent('openai-responses', attaching(PNG, PDF, at(URL, PDF)))).input[0].content).toEqual([
      { type: 'input_image', detail: 'auto', image_url: 'data:image/png;base64,AQID' },
      { type: 'input_file', filename: 'document.pdf', file_data: 'data:application/pdf;base64,AQID' },
      { type: 'input_file', file_url: URL },
      { type: 'input_text', text: 'Look' },
    ]);
  });
});

describe('anthropic', () => {
  const text = (text) => ({ type: 'text', text });
  const use = { type: 'tool_use', id: 'c1', name: 't', input: CALL.args };

  test('everything', async () => {
    expect(await sent('anthropic', { ...EVERYTHING, ...FORCED, stop: ['END'] }, { parallelToolCalls: false })).toEqual({
      model: 'm',
      stream: false,
      max_tokens: 9,
      temperature: 0,
      stop_sequences: ['END'],
      system: 'Be brief.',
      output_config: { format: { type: 'json_schema', schema: CLOSED } },
      tool_choice: { type: 'tool', name: 't', disable_parallel_tool_use: true },
      tools: [{ name: 't', description: 'd', input_schema: SCHEMA }],
      messages: [
        { role: 'user', content: [text('Hello')] },
        { role: 'assistant', content: [use] },
        { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'ok' }] },
      ],
    });
  });

  test.each([
    [{ budget: 2000 }, {}, [2000, 4096, undefined]],
    [{ budget: 5000 }, {}, [5000, 6024, undefined]],
    [{ budget: 100 }, { maxTokens: 200 }, [1024, 2048, undefined]],
    [{ budget: 2000 }, { ...FORCED, tools: TOOLS }, [undefined, 4096, 0]],
  ])('thinking %j with %j has the budget, limit and temperature %j', async (thinking, more, expected) => {
    const body = await sent('anthropic', { thinking, temperature: 0, ...more });
    expect([body.thinking?.budget_tokens, body.max_tokens, body.temperature]).toEqual(expected);
  });

  test('cache markers, of which none is shorter-lived than a later one', async () => {
    const { tools, system, messages } = await sent('anthropic', MARKED);
    const long = { type: 'ephemeral', ttl: '1h' };
    expect(tools[0].cache_control).toEqual(long);
    expect(system).toEqual([{ ...text('Be 😀.'), cache_control: long }, text('\n\nIt is noon.')]);
    expect(messages.map(({ content }) => content[0].cache_control)).toEqual([
      undefined,
      { type: 'ephemeral' },
      undefined,
    ]);
  });

  test('an agent caches the stable start of its prompt, and not what follows', async () => {
    const { provider, requests } = await connectTo(WIRES.anthropic, [WIRES.anthropic.stream(DONE)]);
    await Agent.create({ provider, model: 'm' })
      .system('Be 😀.', { cache: 'always' })
      .steering(defineSteering({ id: 's', prompt: 'Be kind.' }))
      .instruction(defineInstruction({ id: 'i', prompt: 'It is noon.', activeWhen: () => true }))
      .build()
      .run('Hello');
    expect(requests[0].body.system).toEqual([
      { ...text('Be 😀.\n\nBe kind.'), cache_control: { type: 'ephemeral' } },
      text('\n\nIt is noon.'),
    ]);
  });

  test('a history with calls declares their tools, and forbids them, when none are offered', async () => {
    expect(await sent('anthropic', { messages: LOOP })).toMatchObject({
      tools: [{ name: 't' }],
      tool_choice: { type: 'none' },
    });
  });

  test('turns alternate from the user on, and none is blank', async () => {
    const messages = [
      ['assistant', 'Hi'],
      ['user', ' '],
      ['user', 'Well?'],
      ['assistant', ''],
    ].map(([role, content]) => ({ role, content }));
    expect(
      (await sent('anthropic', { messages })).messages.map(({ role, content }) => [
        role,
        ...content.map(({ text }) => text),
      ]),
    ).toEqual([
      ['user', '(empty)'],
      ['assistant', 'Hi'],
      ['user', '(empty)', 'Well?'],
      ['assistant', '(empty)'],
    ]);
  });

  test('an output schema keeps what the API refuses as advice', async () => {
    const tags = {
      type: 'array',
      maxItems: 3,
      description: 'Tags.',
      items: { oneOf: [SCHEMA, { type: 'string', format: 'uuid' }] },
    };
    const outputSchema = {
      $schema: 'any',
      type: 'object',
      properties: { tags, minimum: { type: 'number', minimum: 0 } },
    };
    expect((await sent('anthropic', { outputSchema })).output_config.format.schema).toEqual({
      type: 'object',
      additionalProperties: false,
      properties: {
        tags: {
          type: 'array',
          description: 'Tags. {"maxItems":3}',
          items: { anyOf: [CLOSED, { type: 'string', format: 'uuid' }] },
        },
        minimum: { type: 'number', description: '{"minimum":0}' },
      },
    });
  });

  test('attachments', async () => {
    expect((await sent('anthropic', attaching(PNG, at(URL, PDF)))).messages[0].content).toEqual([
      { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AQID' } },
      { type: 'document', source: { type: 'url', url: URL } },
      text('Look'),
    ]);
  });

  test('an extra field that names its type replaces ours whole', async () => {
    const body = await sent(
      'anthropic',
      { thinking: { budget: 2000 } },
      { extraBody: { thinking: { type: 'adaptive' } } },
    );
    expect(body.thinking).toEqual({ type: 'adaptive' });
  });
});

describe('gemini', () => {
  test("everything, as Google's SDK writes it", async () => {
    const dialect = { $schema: 'any', ...CLOSED };
    const messages = [
      ...attaching(PNG, at('gs://b/a', PDF)).messages,
      ...LOOP.slice(1),
      { role: 'user', content: 'More' },
    ];
    const tools = [{ ...TOOLS[0], inputSchema: dialect }];
    const asked = {
      ...EVERYTHING,
      ...FORCED,
      messages,
      tools,
      outputSchema: dialect,
      stop: ['END'],
      thinking: { budget: 500 },
    };
    const ours = await sent('gemini', asked, { extraBody: { generationConfig: { topK: 3 } } });

    const { baseURL, requests } = await connectTo(WIRES.gemini, [WIRES.gemini.document(DONE)]);
    const files = [
      { inlineData: { mimeType: 'image/png', data: 'AQID' } },
      { fileData: { mimeType: 'application/pdf', fileUri: 'gs://b/a' } },
    ];
    await geminiClient(baseURL).models.generateContent({
      model: 'm',
      contents: [
        { role: 'user', parts: [...files, { text: 'Look' }] },
        {
          role: 'model',
          parts: [
            { functionCall: { name: 't', args: CALL.args }, thoughtSignature: 'skip_thought_signature_validator' },
          ],
        },
        { role: 'user', parts: [{ functionResponse: { name: 't', response: { output: 'ok' } } }] },
        { role: 'user', parts: [{ text: 'More' }] },
      ],
      config: {
        systemInstruction: { parts: [{ text: 'Be brief.' }] },
        temperature: 0,
        topK: 3,
        maxOutputTokens: 9,
        stopSequences: ['END'],
        thinkingConfig: { thinkingBudget: 500, includeThoughts: true },
        responseMimeType: 'application/json',
        responseJsonSchema: CLOSED,
        tools: [{ functionDeclarations: [{ name: 't', description: 'd', parametersJsonSchema: CLOSED }] }],
        toolConfig: { functionCallingConfig: { mode: 'ANY', allowedFunctionNames: ['t'] } },
      },
    });
    expect(ours).toEqual(requests[0].body);
  });

  test('an older model gets no placeholder for a signature', async () => {
    const { contents } = await sent('gemini', { model: 'gemini-2.5-flash', messages: LOOP });
    expect(contents[1].parts).toEqual([{ functionCall: { name: 't', args: CALL.args } }]);
  });
});

describe('ollama', () => {
  test('everything', async () => {
    const messages = [...attaching(PNG).messages, ...LOOP.slice(1)];
    const asked = { ...EVERYTHING, messages, stop: ['END'], thinking: { budget: 9 } };
    expect(await sent('ollama', asked, { numCtx: 8192, keepAlive: '5m', extraBody: { options: { seed: 1 } } })).toEqual(
      {
        model: 'm',
        stream: false,
        think: true,
        keep_alive: '5m',
        format: SCHEMA,
        options: { temperature: 0, num_predict: 9, num_ctx: 8192, stop: ['END'], seed: 1 },
        tools: [{ type: 'function', function: { name: 't', description: 'd', parameters: SCHEMA } }],
        messages: [
          { role: 'system', content: 'Be brief.' },
          { role: 'user', content: 'Look', images: ['AQID'] },
          { role: 'assistant', content: '', tool_calls: [{ id: 'c1', function: { name: 't', arguments: CALL.args } }] },
          { role: 'tool', content: 'ok', tool_name: 't', tool_call_id: 'c1' },
        ],
      },
    );
  });

  test.each([false, 'high'])('think: %j', async (think) =>
    expect((await sent('ollama', {}, { think })).think).toBe(think),
  );
});

describe('bedrock', () => {
  test("everything, as AWS's SDK writes it", async () => {
    const messages = [...attaching(PNG, at('s3://b/a', PDF)).messages, ...LOOP.slice(1)];
    const ours = await sent('bedrock', { ...EVERYTHING, ...MARKED, ...FORCED, ...CLAUDE, messages, stop: ['END'] });

    const { baseURL, requests } = await connectTo(WIRES.bedrock, [WIRES.bedrock.document(DONE)]);
    const long = { cachePoint: { type: 'default', ttl: '1h' } };
    const document = { format: 'pdf', name: 'document-0-1', source: { s3Location: { uri: 's3://b/a' } } };
    const command = new ConverseCommand({
      modelId: 'm',
      system: [{ text: 'Be 😀.' }, long, { text: '\n\nIt is noon.' }],
      inferenceConfig: { maxTokens: 9, temperature: 0, stopSequences: ['END'] },
      outputConfig: {
        textFormat: {
          type: 'json_schema',
          structure: { jsonSchema: { name: 'output', schema: JSON.stringify(CLOSED) } },
        },
      },
      toolConfig: {
        tools: [{ toolSpec: { name: 't', description: 'd', inputSchema: { json: SCHEMA } } }, long],
        toolChoice: { tool: { name: 't' } },
      },
      messages: [
        {
          role: 'user',
          content: [{ image: { format: 'png', source: { bytes: PNG.data } } }, { document }, { text: 'Look' }],
        },
        {
          role: 'assistant',
          content: [{ toolUse: { toolUseId: 'c1', name: 't', input: CALL.args } }, { cachePoint: { type: 'default' } }],
        },
        { role: 'user', content: [{ toolResult: { toolUseId: 'c1', content: [{ text: 'ok' }] } }] },
      ],
    });
    await bedrockClient(baseURL).send(command);
    expect(ours).toEqual(requests[0].body);
  });

  test('thinking', async () => {
    expect(await sent('bedrock', { ...CLAUDE, thinking: { budget: 5000 } })).toMatchObject({
      inferenceConfig: { maxTokens: 6024 },
      additionalModelRequestFields: { thinking: { type: 'enabled', budget_tokens: 5000 } },
    });
  });

  test.each([
    ['amazon.nova-lite-v1:0', 2],
    ['meta.llama3-70b-instruct-v1:0', 0],
  ])('%s gets %i cache points', async (model, count) => {
    const body = JSON.stringify(await sent('bedrock', { ...MARKED, model }));
    expect(body.match(/"cachePoint":[^}]*/g) ?? []).toEqual(Array(count).fill('"cachePoint":{"type":"default"'));
  });

  test('a history with calls declares their tools when none are offered', async () => {
    expect((await sent('bedrock', { messages: LOOP })).toolConfig.tools).toMatchObject([{ toolSpec: { name: 't' } }]);
  });
});

test.each([
  ['openai', attaching(at(URL, PDF)), /application\/pdf by https URL. It takes .* PDF as bytes/],
  ['openai', attaching({ ...PNG, mediaType: 'audio/wav' }), /audio\/wav as bytes/],
  ['openai', { messages: [{ role: 'assistant', content: '', attachments: [PNG] }] }, /any but a user message/],
  ['openai-responses', { stop: ['END'] }, /`stop`/],
  ['openai-responses', attaching(at('s3://b/a', PNG)), /by s3 URL/],
  ['anthropic', attaching({ ...PNG, mediaType: 'image/tiff' }), /image\/tiff/],
  ['anthropic', { messages: [{ role: 'system', content: 'Hi' }] }, /Use `systemPrompt`/],
  ['anthropic', { temperature: 0 }, /`temperature`/, { apiVersion: '2026-10-21' }],
  ['gemini', attaching(at('s3://b/a', PNG)), /by s3 URL/],
  ['ollama', attaching(PDF), /It takes images as bytes/],
  ['ollama', attaching(at(URL, PNG)), /It takes images as bytes/],
  ['ollama', FORCED, /`toolChoice`/],
  ['bedrock', attaching(at(URL, PNG)), /as bytes or by s3 URL/],
  ['bedrock', { thinking: { budget: 2000 } }, /any model but Claude/],
  ['bedrock', { model: '..' }, /only dots/],
])('%s refuses what it cannot take, and sends nothing (%#)', async (name, request, message, options = {}) => {
  const { provider, requests } = await connectTo(WIRES[name], [WIRES[name].document(DONE)], options);
  const error = await failureOf(provider.complete({ ...REQUEST, ...request }));
  expect(error).toMatchObject({ code: 'ERR_UNSUPPORTED_OPTION', message: expect.stringMatching(message) });
  expect(requests).toEqual([]);
});

const ADAPTIVE = { thinking: { type: 'adaptive', display: 'summarized' }, output_config: { effort: 'low' } };

test.each([
  ['anthropic', { message: 'Use "thinking.type.adaptive".' }, (body) => expect(body).toMatchObject(ADAPTIVE)],
  [
    'bedrock',
    { message: 'Use "thinking.type.adaptive".' },
    (body) => expect(body.additionalModelRequestFields).toEqual(ADAPTIVE),
  ],
  [
    'openai-responses',
    { message: 'Not supported.', param: 'include' },
    (body) => expect(body).not.toHaveProperty('include'),
  ],
  [
    'openai-responses',
    { message: 'Not verified.', param: 'reasoning.summary' },
    (body) => expect(body.reasoning).toEqual({ effort: 'low' }),
  ],
])('%s asks again, and from then on, as the refusal %j says', async (name, error, expectMended) => {
  const { provider, requests } = await connectTo(WIRES[name], [refusal(400, error), WIRES[name].stream(DONE)]);
  const agent = Agent.create({ provider, ...CLAUDE })
    .thinking({ budget: 2000 })
    .build();
  expect([await agent.run('Hello'), await agent.run('Hello'), requests.length]).toEqual(['Done.', 'Done.', 3]);
  requests.slice(1).forEach(({ body }) => expectMended(body));
});
