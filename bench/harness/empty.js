// What Node costs by itself, to subtract from the figures of the same names.
process.send({ sinceStart: performance.now(), peakMemory: process.resourceUsage().maxRSS * 1024 });
