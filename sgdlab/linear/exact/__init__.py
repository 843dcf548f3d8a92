"""The machinery under the closed form, the paths and inference.

moments        one pass over the rows, to summaries that can be merged
problem        a set of rows to fit, centred and scaled; `tall` and `wide` solve ridge for their shape
factors        the factorisations that those two share
refinement     corrections in twice the working precision
lasso          lasso and elastic net, by `active_set` or, with very many weights, `dual_newton`
leave_one_out  exact leave-one-out errors for ridge
k_fold         fits without each fold, and their errors
"""
