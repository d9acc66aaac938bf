export { type Branch, Chart, ChartBuilder, type Mount } from '../compose/chart.js';
export type { StageFunction, StageScope } from '../host/stage-scope.js';
