"""The machinery under the closed form, the paths and inference.

Posing a problem
    problem, shapes   a set of rows to fit, centred and scaled, and the choice between its two forms
    tall, moments     no more columns than rows: work from cross-products that can be merged
    wide, columns     more columns than rows: work from ZZᵀ
Solving it
    factors, gram     factorisations and cross-products
    refinement        corrections in twice the working precision
    lasso             by `active_set` and `updated_cholesky` or, with very many weights, `dual_newton`
Validating it
    leave_one_out, k_fold, progress
"""
