"""All SQL on the service's state.

A function that takes a `Connection` runs in its caller's transaction, which must be a
`Database.begin_locked_transaction` if it changes a dataset, a job, a task or an alias. A function
that takes a `Database` runs a single read, or its own transaction.
"""
