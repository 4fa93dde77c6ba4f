"""Each tool doing the same work, written as its best user would write it.

A module has one function for each kind of work in `benchmarks.work` that its tool can do. It is run
by `benchmarks.contender`, perhaps in another Python, so it imports only its tool and NumPy.
"""
