"""A line of help for each term of art, worded once for every page."""

HELP = {
    "RMSE": "Root mean squared error: the size of a typical miss, in the target's units. Lower is better.",
    "MAE": "Mean absolute error: the average miss, in the target's units. A few large misses sway it less.",
    "R²": "The share of the target's variation that the model explains: 1 is perfect, 0 is no better than the mean.",
    "Validation RMSE": "The RMSE on training rows, each predicted by a fit that did not see it.",
    "Gap to the best": "How much higher the validation RMSE is than the best model's, and whether a paired "
    "test at 5% finds that more than chance.",
    "Excess loss": "How far the training loss is above the lowest possible, as a share of it.",
    "Epochs": "An epoch is one pass over the training rows.",
    "λ": "The weight of the penalty on large coefficients. 0 is ordinary least squares; more gives a simpler model.",
    "Step size": "How far each step moves against the gradient. Too small is slow; too large diverges.",
    "Batch size": "How many rows each step looks at. Small batches take more steps, but noisier ones.",
    "Methods": "Plain SGD steps straight down each batch's gradient. Momentum averages recent gradients. Adam "
    "also gives each weight its own step. Self-tuning SGD rescales the problem and cancels the batches' noise.",
    "Standardise": "Divide each feature by its standard deviation while fitting. Coefficients still come back in "
    "your units.",
    "Standardised": "The change in the target per standard deviation of the feature, so that sizes compare.",
    "Standard error": "How much the coefficient would vary from one sample of rows to another.",
    "p-value": "The chance of a coefficient this far from 0 if the true one were 0.",
    "VIF": "Variance inflation factor: how much overlap with other features inflates the coefficient's variance. "
    "Over 10 is a lot.",
    "Robust": "Standard errors (HC3) that stay valid when some rows are noisier than others.",
    "Residuals": "A residual is actual minus predicted. A curve in these means a missed pattern; a fan means "
    "uneven noise.",
    "Q-Q": "Sorted residuals against a normal distribution. Points off the line at the ends are heavy tails.",
    "Penalty": "Ridge shrinks all coefficients smoothly. Lasso sets weak ones to exactly 0. Elastic net mixes them.",
    "Degrees of freedom": "How many coefficients the model is in effect using. The penalty makes this fewer than "
    "the features.",
    "Importance": "How much the error grows when a column's values are shuffled among the rows.",
    "Partial dependence": "The average prediction as the chosen columns change and all others stay as they are.",
    "Interval": "The range that holds the true value for this share of rows like the training ones, judged from "
    "errors on rows the fit did not see.",
    "Flags": "Why a row's prediction deserves less trust.",
}


def help_for(label: str) -> str | None:
    return HELP.get(label) or HELP.get(label.removeprefix("Test "))
