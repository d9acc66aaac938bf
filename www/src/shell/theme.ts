import { Observable } from '../store/observable.js';

export const THEMES = ['auto', 'light', 'dark'] as const;
type Theme = (typeof THEMES)[number];

export const theme = new Observable<Theme>('auto');

export function chooseTheme(chosen: Theme): void {
  theme.set(chosen);
  document.documentElement.dataset.theme = chosen;
  withStorage((storage) => (chosen === 'auto' ? storage.removeItem('theme') : storage.setItem('theme', chosen)));
}

export function applyStoredTheme(): void {
  withStorage((storage) => chooseTheme(THEMES.find((name) => name === storage.getItem('theme')) ?? 'auto'));
}

function withStorage(work: (storage: Storage) => void): void {
  try {
    work(localStorage);
  } catch {
    // Where storage is blocked, the choice lasts until the next reload.
  }
}
