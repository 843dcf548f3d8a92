"""The least a Streamlit page with a slider and a Plotly chart can do."""

import plotly.graph_objects as go
import streamlit as st

slope = st.slider("Slope", 0, 100, 50)
st.plotly_chart(go.Figure(go.Scatter(x=list(range(20)), y=[slope * x for x in range(20)])))
