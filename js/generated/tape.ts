// Generated from the Rust types. Rewrite it with `npm run generate`.

export const enum Op {
  Undefined,
  Null,
  False,
  True,
  Whole,
  Float,
  Text,
  Literal,
  Array,
  Object,
  Remember,
  Recall,
  List,
  Item,
  Json,
  Kept,
  Frozen,
  Each,
}
