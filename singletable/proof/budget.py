"""Work is counted in steps, so that a verdict is the same on every machine."""

STEPS = 300_000


class OutOfSteps(Exception):
    pass


class Budget:
    def __init__(self) -> None:
        self._left = STEPS

    def spend(self, steps: int) -> None:
        self._left -= steps
        if self._left < 0:
            raise OutOfSteps
