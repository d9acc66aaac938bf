// What stands in for content that is absent, on its way, or broken.

import type { ReactNode } from 'react';
import { Icon, type IconName } from './Icon.js';

interface Props {
  readonly icon: IconName;
  readonly title: string;
  readonly isAlert?: boolean;
  readonly children?: ReactNode;
}

export const Empty = ({ icon, title, isAlert, children }: Props) => (
  <div className="empty" role={isAlert ? 'alert' : undefined}>
    <span className="empty-icon">
      <Icon name={icon} />
    </span>
    <h2>{title}</h2>
    {children}
  </div>
);

export const Loading = ({ title }: { readonly title: string }) => (
  <div className="empty" role="status">
    <span className="spinner" />
    <p>{title}</p>
  </div>
);

export const Note = ({ isAlert, children }: Pick<Props, 'isAlert' | 'children'>) => (
  <div className="note" role={isAlert ? 'alert' : 'note'}>
    <Icon name={isAlert ? 'alert' : 'info'} />
    <div>{children}</div>
  </div>
);
