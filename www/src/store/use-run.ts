import { useEffect, useState } from 'react';
import { messageOf } from '../run/values.js';
import { openRun, type OpenRun } from './runs.js';

/** A run, why it cannot be had, or undefined while it loads. Give the component a `key`, since `id` must not change. */
export function useRun(id: string): OpenRun | { readonly problem: string } | undefined {
  const [loaded, setLoaded] = useState<ReturnType<typeof useRun>>();
  useEffect(() => {
    openRun(id).then(
      (run) => setLoaded(run ?? { problem: 'It was deleted, or it is stored in another browser.' }),
      (error) => setLoaded({ problem: messageOf(error) }),
    );
  }, [id]);
  return loaded;
}
