// Which page is shown. It is in the fragment, so that any static server will do.

import { useMemo, useSyncExternalStore } from 'react';

export type Route =
  | { readonly page: 'playground' }
  | { readonly page: 'run'; readonly id: string }
  | { readonly page: 'compare'; readonly id: string; readonly otherId: string };

export function hrefOf(route: Route): string {
  if (route.page === 'playground') return '#/';
  return route.page === 'run' ? `#/run/${route.id}` : `#/compare/${route.id}/${route.otherId}`;
}

export function go(route: Route): void {
  location.hash = hrefOf(route);
}

function parse(hash: string): Route {
  const [, page, id, otherId] = hash.split('/');
  if (page === 'run' && id) return { page, id };
  return page === 'compare' && id && otherId ? { page, id, otherId } : { page: 'playground' };
}

function subscribe(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash);
  return useMemo(() => parse(hash), [hash]);
}
