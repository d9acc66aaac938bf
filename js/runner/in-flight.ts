// The runs of a runner that have begun and not yet ended.

export interface RunFollower {
  begin(): void;
  end(isSuccess: boolean, outcome: unknown): void;
}

export class RunsInFlight {
  readonly all = new Set<object>();
  readonly followers = new Set<RunFollower>();

  begin(run: object): void {
    this.all.add(run);
    for (const follower of this.followers) follower.begin();
  }

  end(run: object, isSuccess: boolean, outcome: unknown): void {
    if (this.all.delete(run)) for (const follower of this.followers) follower.end(isSuccess, outcome);
  }
}
