//! The console, over HTTP and without scripts.
