// The calls of `runner.enable` that show a run to a person.

import * as is from '../check.js';
import { linkViews } from './enable.js';
import { followRuns } from './flowchart.js';
import { statusFeed } from './status.js';
import { checkStrategy, subscribe } from './subscription.js';

/** Adds `enable.liveStatus`, `enable.flowchart` and `enable.localObservability`, which `/slim` is smaller without. */
export function initViews(): void {
  linkViews((runner) => ({
    liveStatus(options) {
      checkStrategy('liveStatus', options, 'renderStatus', { templates: is.strings, appName: is.text });
      is.check('enable.liveStatus(): `strategy`', options.strategy, is.object);
      const unknown = Object.keys(options.templates ?? {}).find(
        (key) => !/^(idle|streaming|paused|tool(\..+)?)$/.test(key),
      );
      if (unknown !== undefined)
        throw is.unsupported(
          'enable.liveStatus(): `templates`',
          unknown,
          'It takes: idle, streaming, tool, tool.<name>, paused.',
        );
      return subscribe(runner.monitors, options, statusFeed(options, runner.name));
    },
    flowchart(options = {}) {
      is.checkOptions('enable.flowchart()', options, { onUpdate: is.func });
      return followRuns(runner, { onLive: options.onUpdate });
    },
    localObservability(options = {}) {
      const where = 'enable.localObservability()';
      is.checkOptions(where, options, {
        onLive: is.func,
        onRecorded: is.func,
        redact: is.func,
        includeSnapshot: is.boolean,
      });
      if (options.redact && options.includeSnapshot) {
        const advice = 'The snapshot would hold all that `redact` takes out. recordRun() can redact both.';
        throw is.unsupported(`${where} with \`redact\``, 'includeSnapshot', advice);
      }
      return followRuns(runner, options);
    },
  }));
}
