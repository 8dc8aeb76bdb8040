"""The studies of bench/search.py. Each module lists its TARGETS."""
