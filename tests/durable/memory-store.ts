// A store of the test's own, which can fail at a chosen line.

export function memoryStore(runs = new Map()) {
  const store = {
    runs,
    /** The journal takes no more lines than this. */
    capacity: Infinity,
    /** Whether the write that fills it is reported as failed, though all of it was kept. */
    losesReceipt: false,
    async claim(key) {
      const lines = runs.get(key) ?? [];
      async function append(more) {
        const room = store.capacity - lines.length;
        runs.set(key, lines);
        lines.push(...more.slice(0, Math.max(room, 0)));
        if (more.length + Number(store.losesReceipt) > room) throw new Error('disk full');
      }
      return { lines: [...lines], append, release: async () => {} };
    },
  };
  return store;
}

export const recordsOf = (lines) => lines.map((line) => JSON.parse(line.slice(17)));
