"""Every setting, with its type, default and meaning. The defaults are those of the 32B run.

Start at `recipe.py`. The docstring under a field is its entry in docs/settings.md, so run
`make docs` after a change. Only the generator reads those docstrings: pydantic's
`use_attribute_docstrings` would parse this source each time a command starts.
"""

from configs.schema.agent import AgentSettings, MonitorName
from configs.schema.data import (
    Columns,
    DataSettings,
    ExecutorSettings,
    RewriteSettings,
    SourceSettings,
)
from configs.schema.knowledge import KnowledgeSettings
from configs.schema.recipe import DemoSettings, EvalSettings, Hardware, Recipe
from configs.schema.section import Host, Names, Port, Section, UserPath, Word
from configs.schema.service import KeySettings, ServiceSettings
from configs.schema.serving import ServeSettings
from configs.schema.tools import McpServerSettings, ToolSettings
from configs.schema.training import (
    DraftSettings,
    GateSettings,
    PretrainSettings,
    ReplaySettings,
    TrainSettings,
)

__all__ = [
    "AgentSettings",
    "Columns",
    "DataSettings",
    "DemoSettings",
    "DraftSettings",
    "EvalSettings",
    "ExecutorSettings",
    "GateSettings",
    "Hardware",
    "Host",
    "KeySettings",
    "KnowledgeSettings",
    "McpServerSettings",
    "MonitorName",
    "Names",
    "Port",
    "PretrainSettings",
    "Recipe",
    "ReplaySettings",
    "RewriteSettings",
    "Section",
    "ServeSettings",
    "ServiceSettings",
    "SourceSettings",
    "ToolSettings",
    "TrainSettings",
    "UserPath",
    "Word",
]
