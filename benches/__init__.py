"""Side-by-side timings and quality figures. Run them with `make bench`."""
