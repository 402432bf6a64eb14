"""What the drivers share: a scripted model, a cheap HTTP client, and throw-away installations on loopback."""
