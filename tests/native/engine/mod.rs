mod charts;
mod forks;
mod harness;
mod journal;
mod json;
mod list;
mod state;
