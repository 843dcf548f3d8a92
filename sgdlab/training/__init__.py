"""What every trainer shares: input checks, scaling, folds, the epoch loop and the optimisers."""
