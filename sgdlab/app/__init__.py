"""The Streamlit side: session state, background work and shared widgets."""

import os

# Read when Arrow loads. Its own allocator would hold about 100 MB that the rest of the process cannot use.
os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
