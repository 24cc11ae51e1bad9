"""The measurements behind every table and plot in docs/results.md.

Each benchmark has a function, usually `run`, that measures and returns a `Report`. Its parameters
are the options of `nextact benchmark NAME`, which calls it and prints the report.
"""
