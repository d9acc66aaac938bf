import { dismiss, notices } from '../store/notices.js';
import { useObserved } from '../store/observable.js';
import { Icon } from '../ui/Icon.js';

export function Notices() {
  return (
    <div className="notices">
      {useObserved(notices).map((notice) => (
        <div key={notice.title} className="notice" role="alert">
          <Icon name="alert" />
          <div className="grow">
            <strong>{notice.title}</strong>
            <p>{notice.detail}</p>
          </div>
          <button className="button quiet square" aria-label="Dismiss" onClick={() => dismiss(notice)}>
            <Icon name="close" />
          </button>
        </div>
      ))}
    </div>
  );
}
