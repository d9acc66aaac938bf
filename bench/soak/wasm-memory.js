// The package does not show its wasm memory, so it is caught as each instance is made, which is at first use.

const instances = [];

WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    if (instance.exports.liveBytes) instances.push(instance.exports);
    return instance;
  },
});

/** Wasm memory never shrinks, so `size` is also its peak. */
export function wasmMemory() {
  if (instances.length > 1) throw new Error('The instance has trapped.');
  const [{ memory, liveBytes }] = instances;
  return { size: memory.buffer.byteLength, inUse: liveBytes() };
}
