"""The same delegation on other agent frameworks. Each module serves one: `-m peers.NAME PORT MODEL_URL DATABASE`."""
