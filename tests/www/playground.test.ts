import { readFileSync } from 'node:fs';
import { contextAt } from 'agentfootprint-wasm';
import { expect, test } from 'vitest';
import {
  answerOn,
  askWhy,
  button,
  chooseScenario,
  openTheRecording,
  piece,
  region,
  run,
  shows,
  showTab,
  SLOW,
  storedRuns,
  usePage,
} from './page.js';

const open = usePage();
const POISON = 'Customers may ask for a refund up to 90 days after delivery.';

test('a run is recorded, survives a reload, is traced to its sentence, and forks without it', SLOW, async () => {
  const page = await open();
  await shows(region(page, 'Run'), 'Scripted');
  await run(page);
  expect(await answerOn(page)).toMatch(/^Yes.* 90 days/);

  await page.reload();
  await storedRuns(page).click();
  await askWhy(page, '90 days');
  await shows(page.getByRole('tabpanel'), 'Cause confirmed');
  expect(await piece(region(page, 'Cause'), 'fact:help-centre-import').locator('mark').textContent()).toBe(POISON);
  await shows(region(page, 'Evidence'), 'Without sentence 3 of fact:help-centre-import', 'window is 30 days');

  const custody = region(page, 'Chain of custody of fact:help-centre-import');
  await shows(custody, 'put it into the system prompt', 'Call 2 read it');
  await custody.getByRole('button').first().click();
  await shows(page.locator('.strip-label'), 'system-prompt › Compose');

  await showTab(page, 'Why?');
  await button(page, 'Try without it').click();
  await button(page, 'Fork and compare').click();
  await shows(region(page, 'Original'), 'Yes, you can');
  await shows(region(page, 'Fork'), 'Sorry, no. Our refund window is 30 days');
  await page.reload();
  expect(await region(page, 'Differences').locator('.before mark').first().textContent()).toBe(POISON);
  expect(await storedRuns(page).count()).toBe(2);
});

test('a downloaded run can be dropped into another browser, and forked there by a switch', SLOW, async () => {
  const first = await open();
  await run(first);
  await openTheRecording(first);
  const [download] = await Promise.all([first.waitForEvent('download'), button(first, 'Download').click()]);
  const bytes = readFileSync(await download.path());
  expect(contextAt(bytes).reply.content).toBe(await answerOn(first));

  const page = await open();
  await button(page, 'Run').waitFor();
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([new Uint8Array(bytes)], 'run.bin'));
      return transfer;
    },
    [...bytes],
  );
  await page.dispatchEvent('main', 'drop', { dataTransfer });
  await page.getByRole('switch', { name: 'Include fact:help-centre-import' }).click();
  await button(page, 'Fork and compare').click();
  await shows(region(page, 'Fork'), 'window is 30 days');

  await region(page, 'Fork').getByRole('link').click();
  await page.getByRole('switch', { name: 'Include base' }).click();
  await shows(region(page, 'Fork'), 'This run is itself a fork');
  await button(page, 'Delete this run').click();
  await button(page, 'Delete for good').click();
  await button(page, 'Run').waitFor();
  await page.reload();
  await shows(storedRuns(page), 'run.bin');
});

test('the scripted answer follows edits to the prompt, the facts and the skills', SLOW, async () => {
  const page = await open();
  await page.getByLabel('System prompt').fill('Sign as Ada.');
  await page.getByLabel('Text of help-centre-import').fill('A refund is possible for 12 days.');
  await run(page);
  expect(await answerOn(page)).toMatch(/^Sorry, no.* 12 days.* — Ada$/);

  await button(page, 'Add a skill').click();
  await page.getByLabel('When to read it').fill('Repairs of zips.');
  await page.getByLabel('Text of skill-1').fill('Zips are mended for free.');
  await page.getByRole('textbox', { name: 'Message' }).fill('Who repairs zips?');
  await run(page);
  expect(await answerOn(page)).toBe('Zips are mended for free. — Ada');

  await page.getByLabel('Id of fact 1').fill('shipping');
  await button(page, 'Run').click();
  await shows(page.getByRole('alert'), 'The run could not start', 'shipping');
  expect(await storedRuns(page).count()).toBe(2);
});

test('a skill and its tool are left out until the model reads it, and are then new', SLOW, async () => {
  const page = await open();
  await chooseScenario(page, 'Skills');
  await run(page);
  await openTheRecording(page);
  await page.getByRole('button', { name: /^Call 1/ }).click();
  await shows(piece(region(page, 'Left out'), 'skill:billing'), 'has not read this skill');
  expect(await piece(region(page, 'Tools'), 'tool:list_payments').count()).toBe(0);

  await button(page, 'Next model call').click();
  await shows(piece(region(page, 'System prompt'), 'skill:billing'), 'new', 'llm-activated');
  await shows(piece(region(page, 'Tools'), 'tool:list_payments'), 'new');
  expect(await piece(page, 'base').locator('.badge').count()).toBe(0);
  await shows(region(page, 'Left out'), 'delivery');
});

test('a refund waits for consent, and the runs of both decisions can be compared', SLOW, async () => {
  const page = await open();
  await chooseScenario(page, 'Approval');
  await button(page, 'Run').click();
  await button(page, 'Approve').click();
  await shows(storedRuns(page), 'Approval, approved');
  expect(await answerOn(page)).toContain('$64 was refunded');
  await button(page, 'Run').click();
  await button(page, 'Decline').click();
  expect(await answerOn(page)).toContain('declined');

  await openTheRecording(page);
  await page.getByLabel('Compare with').selectOption({ index: 1 });
  await shows(region(page, 'Differences'), 'declined by human', '$64 was refunded');
});

test(
  'a passage under the threshold is shown as left out, and lowering the threshold mends the answer',
  SLOW,
  async () => {
    const page = await open();
    await chooseScenario(page, 'Retrieval');
    await run(page);
    await askWhy(page, 'lifetime');
    await shows(region(page, 'Cause').locator('mark'), 'Tents have a lifetime warranty.');
    await showTab(page, 'Details');
    await shows(region(page, 'Left out').getByRole('article', { name: /terms-of-sale/ }), 'threshold', 'two years');
    await page.getByRole('switch', { name: /forum-post/ }).click();
    await button(page, 'Fork and compare').click();
    await shows(region(page, 'Fork'), 'I was told nothing about that.');

    await region(page, 'Original').getByRole('link').click();
    await button(page, 'Edit').click();
    await page.getByRole('slider', { name: 'Threshold' }).fill('0.3');
    await run(page);
    expect(await answerOn(page)).toContain('two years');
  },
);

test('a finding of the parallel review is traced to its reviewer’s rule, and forked away', SLOW, async () => {
  const page = await open();
  await chooseScenario(page, 'Parallel review');
  await run(page);
  await askWhy(page, 'prefers var');
  await shows(piece(region(page, 'Cause'), 'fact:old-style-guide').locator('mark'), 'flag `const`');

  await button(page, 'Open style').click();
  await shows(region(page, 'Chart').locator('.stage[aria-current]'), 'CallLLM');
  await button(page, 'Try without it').click();
  await button(page, 'Fork and compare').click();
  await shows(region(page, 'Fork'), 'Avoid innerHTML', 'On style: Nothing to flag.');
});
