"""What every section of a recipe is built from."""

from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from tcrag_core.text.given import user_path


def _one_or_many(value: object) -> object:
    return (value,) if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]
UserPath = Annotated[Path, BeforeValidator(lambda value: user_path(str(value)))]
Host = Annotated[str, Field(pattern=r"^[\w:][\w.:-]*$")]
Port = Annotated[int, Field(ge=1, le=65535)]
Word = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]


class Section(BaseModel):
    """A group of settings. It refuses unknown names, and cannot be changed once it is made."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )
