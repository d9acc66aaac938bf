import axe from 'axe-core';
import { expect, test } from 'vitest';
import { askWhy, button, chooseFile, region, run, showTab, SLOW, usePage } from './page.js';

const open = usePage();

test.for([
  { colorScheme: 'light', viewport: { width: 1440, height: 900 } },
  { colorScheme: 'dark', viewport: { width: 390, height: 844 } },
])('in $colorScheme at $viewport.width px, axe finds nothing serious and nothing overflows', SLOW, async (options) => {
  const page = await open(options);
  await page.evaluate(axe.source);
  const check = async (view) => {
    const { violations } = await page.evaluate('axe.run({ resultTypes: ["violations"], preload: false })');
    const serious = violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
    expect.soft(serious, view).toEqual([]);
    expect.soft(await page.evaluate('document.documentElement.scrollWidth'), view).toBe(options.viewport.width);
  };

  await run(page);
  await button(page, 'Your endpoint').click();
  await check('the playground');
  await askWhy(page, '90 days');
  await region(page, 'Cause').waitFor();
  await check('Why?');
  await showTab(page, 'State');
  await check('State');
  await showTab(page, 'Events');
  await page
    .getByRole('button', { name: /stream\.llm_start/ })
    .last()
    .click();
  await check('Events');
  await showTab(page, 'Details');
  await page.getByRole('switch', { name: 'Include fact:help-centre-import' }).click();
  await check('Details');
  await button(page, 'Fork and compare').click();
  await region(page, 'Differences').waitFor();
  await chooseFile(page, 'notes.txt', 'Buy milk.');
  await page.getByRole('alert').waitFor();
  await check('the comparison');
});
