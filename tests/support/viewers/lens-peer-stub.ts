// Lens imports these names from its peer, `agentfootprint`, and vitest.config.ts points that name here.
// Nothing the checks assert on passes through them, so they do nothing.

const nothing = () => undefined;

class IdleRecorder {
  subscribe() {
    return nothing;
  }
  clear() {}
}

export const ALL_EVENT_TYPES = [];
export const defaultCommentaryTemplates = {};
export {
  nothing as extractCommentaryVars,
  nothing as milestoneFor,
  nothing as renderCommentary,
  nothing as selectCommentaryKey,
  nothing as stageRole,
  IdleRecorder as BoundaryRecorder,
  IdleRecorder as LiveStateRecorder,
};
