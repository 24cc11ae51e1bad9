"""The load tester: many simulated users at once, over HTTP."""
