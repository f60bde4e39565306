"""Runtime support: resource limits, threads, kernel compilation and the kernel cache."""
