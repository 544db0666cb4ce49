"""The ways to fit a map. `registry` lists them, and `fitting` runs any of them."""
