"""From jobs to runs, many at a time: on the pool or in process, with progress and resuming."""
