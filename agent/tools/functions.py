"""A typed Python function as a tool. Its signature gives the schema, its docstring the words."""

import contextvars
import inspect
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, overload

import docstring_parser
from pydantic import BaseModel, Field, PydanticUserError, ValidationError, create_model
from pydantic_core import to_jsonable_python

from agent.tools.faults import fault
from agent.tools.function_tool import FunctionTool, ToolFailure
from agent.tools.json_text import in_lines
from knowledge.tool import Tool
from tcrag_core.errors import TcragError, explained
from tcrag_core.system.threads import in_thread

Function = Callable[..., Any]
_UNNAMED = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


class PythonTool(FunctionTool):
    """It can still be called as the function, so a decorated one serves other code too."""

    def __init__(
        self, function: Function, *, name: str | None, description: str | None, needs_approval: bool
    ) -> None:
        self._function = function
        inner = _innermost(function)
        name = name or getattr(inner, "__name__", type(inner).__name__)
        docstring = docstring_parser.parse(inspect.getdoc(inner) or "")
        self._parameters = _open_parameters(function, name)
        meanings = {entry.arg_name: entry.description for entry in docstring.params}
        with explained(
            f"An argument of the tool {name} has a type that JSON cannot hold",
            "Change its type, or give it its value with functools.partial.",
            PydanticUserError,
        ):
            self._model = _model_of(self._parameters, meanings)
            schema = self._model.model_json_schema()
        schema.pop("title")
        super().__init__(
            name=name,
            description=description or _description(docstring) or name.replace("_", " "),
            schema=schema | {"additionalProperties": False},
            needs_approval=needs_approval,
        )

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._function(*args, **kwargs)

    def _faults(self, arguments: dict[str, Any]) -> list[str]:
        """The schema comes first, since pydantic alone would take `true` for the number 1."""
        faults = super()._faults(arguments)
        if faults:
            return faults
        try:
            self._model.model_validate(arguments)
        except ValidationError as failure:
            return [fault(error["loc"], error["msg"]) for error in failure.errors()]
        except Exception as error:  # A user's own validator may fail in any way.
            return [fault((), _cause(error))]
        return []

    async def _run(self, arguments: dict[str, Any]) -> tuple[str, str]:
        values = [value for _, value in self._model.model_validate(arguments)]
        by_position = []
        by_name = {}
        for parameter, value in zip(self._parameters, values, strict=True):
            if parameter.kind is inspect.Parameter.POSITIONAL_ONLY:
                by_position.append(value)
            else:
                by_name[parameter.name] = value

        def start() -> Any:
            try:
                return self._function(*by_position, **by_name)
            except (Exception, SystemExit) as error:  # A user's function may fail in any way.
                raise ToolFailure(_cause(error)) from error

        if inspect.iscoroutinefunction(self._function):
            result = start()
        else:
            result = await in_thread(partial(contextvars.copy_context().run, start))
        try:
            if inspect.isawaitable(result):
                result = await result
            return await in_thread(partial(_as_text, result)), ""
        except (Exception, SystemExit) as error:
            raise ToolFailure(_cause(error)) from error


@overload
def tool(
    function: Function,
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: bool = False,
) -> PythonTool: ...


@overload
def tool(
    *, name: str | None = None, description: str | None = None, needs_approval: bool = False
) -> Callable[[Function], PythonTool]: ...


def tool(
    function: Function | None = None,
    *,
    name: str | None = None,
    description: str | None = None,
    needs_approval: bool = False,
) -> PythonTool | Callable[[Function], PythonTool]:
    """Make a function into a tool, to change its name or description, or to require approval.

    As a decorator it is `@tool` or `@tool(needs_approval=True)`. `Agent` also takes a plain
    function. See docs/tools.md.

    Args:
        function: A function with a type on each argument. It may be async.
        name: The name that the model calls it by. By default it is the function's.
        description: What the model reads about it. By default it is the docstring.
        needs_approval: Whether a call runs only if the `approve` of `Agent.ask` allows it.

    Returns:
        A `FunctionTool`, which can still be called like the function.

    Raises:
        TcragError: It is not a function, or an argument has no type that JSON can hold.
    """
    make = partial(PythonTool, name=name, description=description, needs_approval=needs_approval)
    if function is None:
        return make
    if isinstance(function, PythonTool):
        return PythonTool(
            function._function,
            name=name or function.name,
            description=description or function.description,
            needs_approval=needs_approval or function.needs_approval,
        )
    if not callable(function) or inspect.isclass(function):
        raise TcragError(f"{function!r:.80} is not a function, so it cannot be a tool.")
    return make(function)


def as_tool(given: Any) -> Tool | FunctionTool:
    """A search or a FunctionTool as it is, and a function as a tool."""
    if isinstance(given, FunctionTool):
        return given
    if hasattr(given, "search"):
        search: Tool = given
        return search
    if not callable(given) or inspect.isclass(given):
        hint = " Unpack a list of tools with *." if isinstance(given, list | tuple) else ""
        raise TcragError(
            f"{given!r:.80} is not a tool. A tool is a function with typed arguments, or an "
            f"object with a name, a description and a search method.{hint}"
        )
    return tool(given)


def _innermost(function: Function) -> Function:
    while isinstance(function, partial):
        function = function.func
    return function


def _open_parameters(function: Function, name: str) -> list[inspect.Parameter]:
    """Those that the model fills. It neither sees nor overrides one that a partial has bound."""
    bound: set[str] = set()
    layer = function
    while isinstance(layer, partial):
        bound |= layer.keywords.keys()
        layer = layer.func
    with explained(
        f"The signature of the tool {name} cannot be read",
        "Its types must be known at the top of its module.",
        *(NameError, AttributeError, SyntaxError, TypeError, ValueError),
    ):
        signature = inspect.signature(function, eval_str=True)
    parameters = [each for each in signature.parameters.values() if each.name not in bound]
    for parameter in parameters:
        if parameter.kind in _UNNAMED:
            raise TcragError(f"The tool {name} takes {parameter}. Name each of its arguments.")
        if parameter.name == "self":
            raise TcragError(f"{name} is a method. Give that of an object: tool(thing.{name}).")
        if parameter.annotation is parameter.empty:
            raise TcragError(
                f"The argument {parameter.name} of the tool {name} has no type. Give it one, as "
                f"in `{parameter.name}: float`."
            )
    return parameters


def _model_of(
    parameters: list[inspect.Parameter], meanings: dict[str, str | None]
) -> type[BaseModel]:
    """The fields go by aliases, since pydantic reserves names such as `schema` and `json`."""
    fields: dict[str, Any] = {}
    for index, parameter in enumerate(parameters):
        about = Field(alias=parameter.name)
        if meanings.get(parameter.name):
            about = Field(alias=parameter.name, description=meanings[parameter.name])
        default = ... if parameter.default is parameter.empty else parameter.default
        fields[f"argument_{index}"] = (Annotated[parameter.annotation, about], default)
    return create_model("Arguments", **fields)


def _description(docstring: docstring_parser.Docstring) -> str:
    """Its prose, and what it returns, which is where the unit of a result stands."""
    text = docstring.description or ""
    if docstring.returns and docstring.returns.description:
        text += f" Returns: {docstring.returns.description}"
    return text


def _as_text(result: Any) -> str:
    if isinstance(result, str):
        return result
    if result is None:
        return ""
    return in_lines(to_jsonable_python(result, fallback=_unknown_type))


def _unknown_type(value: Any) -> Any:
    """NumPy's numbers and arrays have `tolist`. Anything else is shown as it prints."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _cause(error: BaseException) -> str:
    if isinstance(error, TcragError):
        return str(error)
    return f"{type(error).__name__}: {error}".removesuffix(": ")
