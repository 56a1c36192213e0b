"""The TC-RAG agent: a memory stack with push and pop, halted by a state value.

Start at `loop.py`, which is the paper's Algorithm 1. It asks a policy for each move, a monitor for
the state value, and a retriever for evidence. `assembly.py` builds those three from the settings,
and wraps the `aids/` around them. `checking/` holds an answer against its sources. `api.py` is
what users call.
"""

from agent.actions import Choice
from agent.api import Agent
from agent.checking.verifier import Verifier
from agent.monitors import Measure, Moment, Monitor
from agent.moves import Backtrack, Call, Conclusion, Move, Plan, Search, Stop, Summary, Thought
from agent.policy import ModelPolicy, Policy
from agent.result import Check, Citation, Claim, Event, Quote, Result, ToolCall
from agent.run import Run
from agent.tools import FunctionTool, tool

__all__ = [
    "Agent",
    "Backtrack",
    "Call",
    "Check",
    "Choice",
    "Citation",
    "Claim",
    "Conclusion",
    "Event",
    "FunctionTool",
    "Measure",
    "ModelPolicy",
    "Moment",
    "Monitor",
    "Move",
    "Plan",
    "Policy",
    "Quote",
    "Result",
    "Run",
    "Search",
    "Stop",
    "Summary",
    "Thought",
    "ToolCall",
    "Verifier",
    "tool",
]
