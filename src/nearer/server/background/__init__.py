"""The work that is too slow for a request. It runs in a process of its own."""
