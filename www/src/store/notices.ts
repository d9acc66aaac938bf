// Messages about something that went wrong away from any one panel.

import { Observable } from './observable.js';

export interface Notice {
  readonly title: string;
  readonly detail: string;
}

export const notices = new Observable<readonly Notice[]>([]);

export function notify(title: string, detail: string): void {
  notices.set([...notices.get().filter((notice) => notice.title !== title), { title, detail }].slice(-3));
}

export const dismiss = (notice: Notice): void => notices.set(notices.get().filter((other) => other !== notice));
