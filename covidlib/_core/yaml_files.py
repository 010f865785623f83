"""Reading the YAML files that users write."""

from pathlib import Path
from typing import Annotated, Any

import yaml
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from covidlib._core.errors import InputError


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


type OneOrMore[T] = Annotated[list[T], BeforeValidator(_listed), Field(min_length=1)]


class _TextLoader(yaml.BaseLoader):
    """Keeps 007 and no as text, reads a bare null as None, and refuses a repeated key."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value in ("", "~", "null", "Null", "NULL")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = []
        for key, _ in node.value:
            if key.value in seen:
                line = key.start_mark.line + 1
                raise yaml.YAMLError(f"line {line} repeats {key.value!r}; join the two into one")
            seen.append(key.value)
        return super().construct_mapping(node, deep)


def is_yaml(path: Path) -> bool:
    return path.suffix.lower() in (".yaml", ".yml")


def read_yaml[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    try:
        return model.model_validate(yaml.load(path.read_bytes(), _TextLoader))
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise InputError(f"{path}: {faults}. Give {', '.join(model.model_fields)}.") from None
