import { Agent, defineFact, defineTool, LLMCall, Loop, Sequence, slidingWindow } from 'agentfootprint-wasm';
import { expect, onTestFinished, test } from 'vitest';
import {
  answerOn,
  button,
  chooseFile,
  openFile,
  piece,
  region,
  shows,
  showTab,
  SLOW,
  storedRuns,
  usePage,
} from './page.js';
import { reader, recorded, referenceRecording, scripted } from './recordings.js';
import { startView, temporaryFile } from './view-server.js';

const open = usePage();
const panel = (page) => page.getByRole('tabpanel');
const timelineOf = (page) => region(page, 'Timeline').locator('li .clip').allTextContents();

test('`view` opens its file, which can be scrubbed by keyboard, searched and drilled into', SLOW, async () => {
  const pricingTable = { name: 'flat', pricePerToken: () => 0.001 };
  const recording = (await recorded(reader(2, { pricingTable }).build())).toRecording();
  const server = await startView([temporaryFile('wiki run.json', JSON.stringify(recording)), '--no-open']);
  onTestFinished(server.stop);
  const page = await open({ url: server.url });
  expect(await answerOn(page)).toBe('You have 90 days.');
  const { cumulative } = recording.events.findLast(({ type }) => type.endsWith('cost.tick')).payload;
  await shows(page.locator('.totals'), `${cumulative.tokensInput} in`, `$${cumulative.estimatedUsd.toFixed(4)}`);
  await shows(storedRuns(page), 'wiki run.json');

  const slider = page.getByRole('slider');
  await slider.press('Home');
  expect(await page.locator('.stage.reached').allTextContents()).toEqual(['Initialize']);
  expect(await page.locator('.stage.untaken').allTextContents()).toEqual(['WrapUp']);
  await slider.press('ArrowRight');
  expect(await slider.getAttribute('aria-valuetext')).toMatch(/^Step 2 of \d+: Injection Engine$/);
  await slider.press('Shift+ArrowRight');
  await shows(panel(page), 'Model call 1 of 3', 'fetch_page({"page":1})');
  await slider.press('PageDown');
  await shows(region(page, 'Tool call fetch_page'), 'This is page 1.');
  await showTab(page, 'State');
  await shows(panel(page), 'historywritten3 items');
  await slider.press('ArrowLeft');
  await shows(panel(page), 'This step changed nothing', 'history1 item');

  await showTab(page, 'Events');
  await page.getByRole('searchbox').fill('THIS IS PAGE 2');
  await shows(panel(page).getByRole('status'), `2 of ${recording.events.length} events`);
  await page.getByRole('button', { name: /stream\.tool_end/ }).click();
  await shows(region(page, 'Event'), 'toolCallIdc2');
  await shows(page.locator('.strip-label'), 'ToolCalls');
  await page.getByRole('searchbox').fill('zebra');
  await shows(panel(page), 'No event matches');

  await button(page, 'Open System Prompt').click();
  await button(page, 'Compose').click();
  await shows(page.locator('.strip-label'), 'system-prompt › Compose');
  await button(page, 'Chart').click();
  await shows(page.locator('.stage[aria-current]'), 'System Prompt');

  await page.goto(server.origin);
  await shows(page.getByRole('navigation', { name: 'Main' }), 'No runs yet');
});

test('nested runners are a tree, and each call shows its own context', SLOW, async () => {
  const ask = (system) =>
    LLMCall.create({ provider: scripted(() => 'Fine.'), model: 'm' })
      .system(system)
      .build();
  const asking = ({ messages }) =>
    messages.length > 1 ? 'Done.' : { toolCalls: [{ id: 'c', name: 'helper', args: { message: 'Go' } }] };
  const boss = Agent.create({ provider: scripted(asking), model: 'm' }).tool(
    ask('You help.').asTool({ name: 'helper', description: 'Helps.' }),
  );
  const polish = Loop.create().repeat(ask('You polish.')).times(2).build();
  const page = await open();
  await openFile(
    page,
    'tree.bin',
    (await recorded(Sequence.create().step('plan', boss.build()).step('polish', polish).build())).pack(),
  );

  await shows(region(page, 'System prompt'), 'You polish.');
  expect((await timelineOf(page)).map((row) => row.trim())).toEqual([
    'plan',
    'Call 1 m',
    'helper',
    'helper',
    'Call 2 m',
    'Call 3 m',
    'polish',
    'body',
    'Call 4 m',
    'body',
    'Call 5 m',
  ]);
  await page.getByRole('button', { name: /^Call 2/ }).click();
  await shows(region(page, 'System prompt'), 'You help.');
});

test('a long run with capped events and a window shows every call, and says what is gone', SLOW, async () => {
  const agent = reader(300)
    .window(slidingWindow({ keepRecentTurns: 20 }))
    .build();
  const page = await open();
  await openFile(page, 'long.bin', (await recorded(agent, undefined, { maxEvents: 200 })).pack());
  await shows(region(page, 'Messages'), 'This is page 300.', 'Show earlier pieces');
  expect(await region(page, 'Messages').locator('.badge').allTextContents()).toEqual(['new', 'new']);
  await shows(region(page, 'Left out'), 'This is page 1.');
  expect((await timelineOf(page)).length).toBeLessThan(30);

  await page.getByRole('slider').press('Home');
  await shows(region(page, 'Timeline'), 'Call 1 small');
  await shows(region(page, 'Messages'), '1 piece');
  await showTab(page, 'Events');
  await shows(panel(page), 'begin partway through the run');
});

test.skipIf(!referenceRecording)(
  'the reference’s recording opens, and each panel says what it lacks',
  SLOW,
  async () => {
    const page = await open();
    await openFile(page, 'reference.json', referenceRecording);
    expect(await answerOn(page)).toBe('Refund declined: 47 days old.');
    await shows(piece(page, 'fact:plan'), 'Customer is on Pro.');
    await shows(piece(page, 'message:2'), 'new', '47 days old');
    await shows(panel(page), 'This recording has no journal');
    expect(await page.getByRole('switch').count()).toBe(0);
    expect((await timelineOf(page)).map((row) => row.trim())).toEqual(['Call 1 mock', 'lookup_order', 'Call 2 mock']);
    await shows(page.locator('.totals'), 'Not priced');
    await showTab(page, 'State');
    await shows(panel(page), 'llmLatestContentwrittenRefund declined');
    await showTab(page, 'Why?');
    await shows(panel(page), 'cannot be backtracked');
  },
);

test('a recording with no snapshot is shown from its events', SLOW, async () => {
  const { events, structure } = (await recorded(reader().build())).toRecording();
  const page = await open();
  await openFile(page, 'events.json', JSON.stringify({ events, structure }));
  await shows(piece(page, 'fact:shop'), 'We sell shoes.');
  await showTab(page, 'State');
  await shows(panel(page), 'No state for this step');
  await openFile(page, 'empty.json', JSON.stringify({ events: [], structure }));
  await shows(page.getByRole('main'), 'has no steps', 'No model call', 'Unfinished');
});

test('markup in any recorded text stays text, and the policy stops a script all the same', SLOW, async () => {
  const markup = (where) => `<img src=x onerror="window.ran=1"><script>window.ran=1</script><b>${where}</b>`;
  const tool = defineTool({
    name: 't',
    description: markup('tool'),
    execute: () => ({ [markup('key')]: markup('result') }),
  });
  const replies = ({ messages }) =>
    messages.length > 1 ? markup('answer') : { toolCalls: [{ id: 'c', name: 't', args: { a: markup('args') } }] };
  const agent = Agent.create({ provider: scripted(replies), model: markup('model') })
    .system(markup('prompt'))
    .fact(defineFact({ id: 'f', data: markup('fact'), description: markup('reason') }))
    .tool(tool);
  const recording = (await recorded(agent.build(), markup('question'))).toRecording();
  const json = JSON.stringify({ ...recording, structure: { ...recording.structure, name: markup('node') } });
  const page = await open({ mayLog: /Executing inline script violates/ });
  const expectInert = async (...places) => {
    await shows(page.getByRole('main'), ...places.map(markup));
    expect(await page.locator('#root :is(b, script, img[src=x])').count()).toBe(0);
  };
  await openFile(page, 'other.bin', (await recorded(reader().build())).pack());
  await openFile(page, '<b>name.json', json);
  await expectInert('question', 'answer', 'model', 'prompt', 'fact', 'reason', 'tool', 'node');
  await page.getByRole('button', { name: /^t \d/ }).click();
  await expectInert('args', 'key', 'result');
  await showTab(page, 'State');
  await expectInert('question');
  await showTab(page, 'Events');
  await page.getByRole('button', { name: /stream\.tool_end/ }).click();
  await page.getByRole('button', { name: /^result/ }).click();
  await expectInert('result');
  await page.getByLabel('Compare with').selectOption({ index: 1 });
  await region(page, 'Differences').waitFor();
  await expectInert('answer', 'prompt');

  const violated = await page.evaluate(
    () =>
      new Promise((resolve) => {
        document.addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective));
        document.body.append(Object.assign(document.createElement('script'), { textContent: 'window.ran = 1' }));
      }),
  );
  expect([violated, await page.evaluate('window.ran')]).toEqual(['script-src-elem', undefined]);
});

test('a bad file is refused with its cause, and the stored runs stay', SLOW, async () => {
  const recorder = await recorded(reader().build());
  const [bytes, recording] = [recorder.pack(), recorder.toRecording()];
  const page = await open();
  await openFile(page, 'good.bin', bytes);
  const bad = [
    ['notes.txt', 'Buy milk.', 'not a recording'],
    ['empty.bin', '', 'empty'],
    ['cut.bin', bytes.subarray(0, 500), 'truncated'],
    ['cut.json', JSON.stringify(recording).slice(0, 500), 'truncated'],
    ['flipped.bin', bytes.with(400, bytes[400] ^ 1), 'damaged'],
    ['future.bin', bytes.with(8, 9), 'newer'],
    ['odd.json', JSON.stringify({ ...recording, snapshot: { commitLog: [null] } }), 'wrong shape'],
  ];
  for (const [name, content, cause] of bad) {
    await chooseFile(page, name, content);
    await shows(
      page
        .getByRole('alert')
        .filter({ hasText: `${name} could not be opened` })
        .locator('p'),
      cause,
    );
  }
  await page.reload();
  expect(await answerOn(page)).toBe('You have 90 days.');
  await shows(storedRuns(page), 'good.bin');

  await page.evaluate(() => (location.hash = '#/run/gone'));
  await shows(page.getByRole('alert'), 'This run cannot be opened');
});

test('a damaged commit breaks only the panel that reads it', SLOW, async () => {
  const recording = JSON.parse(JSON.stringify((await recorded(reader().build())).toRecording()));
  recording.snapshot.commitLog[0].trace = 7;
  const page = await open({ mayLog: /not iterable/ });
  await openFile(page, 'damaged.json', JSON.stringify(recording));
  await showTab(page, 'State');
  await shows(panel(page), 'cannot be shown');
  await showTab(page, 'Details');
  await shows(piece(page, 'fact:shop'), 'We sell shoes.');
});

test('a run that the database refuses still opens, with a warning', SLOW, async () => {
  const page = await open();
  await button(page, 'Run').waitFor();
  const devtools = await page.context().newCDPSession(page);
  await devtools.send('Storage.overrideQuotaForOrigin', { origin: new URL(page.url()).origin, quotaSize: 1 });
  await openFile(page, 'wiki.bin', (await recorded(reader().build())).pack());
  await shows(page.getByRole('alert'), 'The run could not be stored', 'Download it');
  expect(await answerOn(page)).toBe('You have 90 days.');
});

test('the page says so if its wasm is missing', SLOW, async () => {
  const before = (page) => page.route('**/full.wasm', (route) => route.fulfill({ status: 404 }));
  const page = await open({ before, mayLog: /status of 404/ });
  await shows(page.getByRole('alert'), 'The library could not be loaded', 'full.wasm answered 404');
});
