import { Component, type ReactNode } from 'react';
import { messageOf } from '../run/values.js';
import { Empty } from './Empty.js';

/** A file is checked only in outline, so a damaged field can break a panel. The others go on. */
export class Boundary extends Component<{ readonly children: ReactNode }, { readonly problem?: string }> {
  override state: { readonly problem?: string } = {};

  static getDerivedStateFromError(error: unknown) {
    return { problem: messageOf(error) };
  }

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <Empty icon="alert" title="This part of the recording cannot be shown" isAlert>
        <p>{this.state.problem}</p>
        <button className="button" onClick={() => this.setState({ problem: undefined })}>
          Try again
        </button>
      </Empty>
    );
  }
}
