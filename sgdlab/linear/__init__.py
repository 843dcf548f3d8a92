"""The linear model: closed form, SGD, regularization paths and inference."""
