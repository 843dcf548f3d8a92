"""The Streamlit side: session state, background work and shared widgets."""
