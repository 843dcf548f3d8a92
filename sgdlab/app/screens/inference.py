"""Compare page: the fitted equation and least squares' inference."""

import pandas as pd
import streamlit as st

from sgdlab.app import widgets
from sgdlab.app.glossary import HELP
from sgdlab.app.results import Results
from sgdlab.app.text import literal
from sgdlab.app.waiting import result_of
from sgdlab.linear.inference import least_squares_inference
from sgdlab.models.race import Race
from sgdlab.models.summaries import equation
from sgdlab.phrases import listing, number


def inference(results: Results, race: Race) -> None:
    dataset = results.dataset
    left, right = st.columns([2, 1], gap="medium")
    with right:
        widgets.label("The fitted equation")
        st.code(equation(race.exact.model), language=None, wrap_lines=True)
    with left:
        robust = st.toggle("Robust standard errors", help=HELP["Robust"], key="robust", **widgets.SHARED)
        job = results.run(
            "inference", robust, lambda _: least_squares_inference(dataset.X, dataset.y, robust=robust)
        )
        found = result_of(job, "inference")
        if found is None:
            return
        if found.residual_df == 0:
            st.info(
                "Standard errors need more training rows than features. Ignore some columns, or use Paths."
            )
            return
        columns = {
            "Coefficient": found.estimates,
            "Standard error": found.standard_errors,
            "95% from": found.lower,
            "95% to": found.upper,
            "p-value": found.p_values,
            "VIF": found.vif,
        }
        widgets.table(pd.DataFrame(columns, pd.Index(["(intercept)", *dataset.feature_names], name="Term")))
        st.caption(
            f"Least squares with no penalty, on the training rows: R² {found.r_squared:.4f}, adjusted for the "
            f"number of features {found.adjusted_r_squared:.4f}; residual standard deviation "
            f"{number(found.residual_sd, 4)} on {found.residual_df:,} degrees of freedom."
        )
        if len(found.dependent):
            names = listing(dataset.feature_names[position] for position in found.dependent)
            message = f"{names} are exact combinations of one another, so their effects cannot be told apart."
            st.warning(
                literal(f"{message} Predictions are unaffected. Ignore one of each set to get their errors.")
            )
