"""Schedulers for the stages: Spark, and a pool in this process."""
