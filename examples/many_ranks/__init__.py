"""A package only so that mypy tells its train.py from that of bench/workloads."""
