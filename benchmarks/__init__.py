"""Every published table and plot. Only the command line imports it."""
