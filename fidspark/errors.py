"""The one error that users are expected to meet."""


class InputError(Exception):
    """The config or the data is wrong. The message names the cause and the fix, and never holds a patient's value."""

    def __init__(self, cause: str, fix: str, dataset: str | None = None) -> None:
        super().__init__(cause, fix, dataset)
        self.cause, self.fix, self.dataset = cause, fix, dataset

    def __str__(self) -> str:
        subject = f"Dataset '{self.dataset}': " if self.dataset else ""
        return f"{subject}{self.cause}\nFix: {self.fix}"
