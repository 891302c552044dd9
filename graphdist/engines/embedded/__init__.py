"""The engine that needs no JVM: a pool of threads in this process."""
