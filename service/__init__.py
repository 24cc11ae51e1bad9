"""The HTTP service: routes, session stores and the loaded policies."""
