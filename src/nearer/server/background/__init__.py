"""The work that is too slow for a request. It runs in processes of its own."""
