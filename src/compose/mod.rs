//! Runners that are made of other runners. Each only builds a chart, in which its children are subflows.

mod conditional;
mod custom;
mod definition;
mod foreign;
mod lifecycle;
mod parallel;
mod parts;
mod patterns;
mod repeat;
mod sequence;
mod swarm;

pub use definition::{RunnerDefinition, build, read};
