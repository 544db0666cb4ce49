"""The engine that runs in this process, on kernels that Numba compiles."""
