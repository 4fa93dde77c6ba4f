"""One pool of worker processes, here or on a dask cluster. A crash or a hang costs one task.

It knows nothing of simulations. There are three ways to use it:

- `local.run_locally` and `cluster.run_on_cluster` run many a `task.Task`, in parallel;
- `remote.Remote` keeps one object in a worker, and calls its methods;
- `lease.Lease.call` calls one function there.
"""
