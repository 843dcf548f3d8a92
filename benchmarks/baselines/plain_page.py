"""What one would write without sgdlab: upload diamonds, fit SGD and ridge, draw the fit."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

if file := st.file_uploader("Upload a table"):
    frame = pd.read_csv(file).drop(columns="rownames")
    y = frame.pop("price")
    X_train, X_test, y_train, y_test = train_test_split(
        pd.get_dummies(frame, drop_first=True), y, test_size=0.2, random_state=0
    )
    scaler = StandardScaler().fit(X_train)
    X_train, shown = scaler.transform(X_train), scaler.transform(X_test[:1500])
    SGDRegressor(random_state=0).fit(X_train, y_train)
    predicted = Ridge().fit(X_train, y_train).predict(shown)
    st.plotly_chart(
        go.Figure(go.Scatter(x=y_test[:1500], y=predicted, mode="markers"), {"xaxis_title": "Actual price"})
    )
