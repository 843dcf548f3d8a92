"""What `SGDLinearRegression` is made of: the objective, its two learners and their step sizes."""
