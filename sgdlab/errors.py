"""The errors that users are meant to see."""


class InputError(ValueError):
    """A file, table or setting cannot be used. The message names the cause and the cure."""


class DivergenceError(ArithmeticError):
    """Training blew up at `epoch`; a step size of `stable_step` would be stable."""

    def __init__(self, epoch: int, stable_step: float) -> None:
        super().__init__(epoch, stable_step)
        self.epoch = epoch
        self.stable_step = stable_step

    def __str__(self) -> str:
        return (
            f"Training diverged in epoch {self.epoch}: the step size is too large for this data. "
            f'Use a step size of {self.stable_step:.2g} or less, or "auto".'
        )
