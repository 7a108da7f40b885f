"""The one error that users are expected to meet."""

from edutree.parameters import parameters_in


class InputError(ValueError):
    """Something that the user can mend. The message names the cause and the remedy."""

    @property
    def parameters(self) -> list[str]:
        """The parameters that the message names."""
        return parameters_in(str(self))
