"""Multi-grained scanning: forests that read a row through sliding windows."""
