"""Which questions are held out together: those that rest on the same source document.

A question's document is the first of these that it has:
1. The corpus document that it was written on, or its record's source, case or first passage.
2. The file of the first passage that its answer cites, or else that its searches found.
3. The patient's context.

A source that over a tenth of the questions share is divided into its records, sections or passages.
"""

from collections import Counter
from collections.abc import Sequence

from agent.checking.kinds import only_greets
from agent.result import Citation
from tcrag.workflows.trace_files import StoredTrace
from tcrag_core.output.progress import say
from tcrag_core.storage.manifest import digest

# A group is held out whole or not at all, so a large one would upset the share that is held out.
_LARGEST_SHARE = 0.1
_ALWAYS_ALLOWED = 5  # questions in a group, or half of all if that is fewer


def documents_of(traces: Sequence[StoredTrace]) -> list[str]:
    """For each trace, a digest that it shares with those that must be held out with it."""
    # 1. The turns of a conversation stay together, and go by the first that has a source.
    conversations = [_conversation(trace) for trace in traces]
    turns = Counter(conversations)
    sources: dict[str, list[str]] = {}
    for conversation, trace in zip(conversations, traces, strict=True):
        if not sources.get(conversation):
            sources[conversation] = _sources(trace)

    # 2. Each conversation takes the widest of its sources that does not make too large a group.
    largest = max(_LARGEST_SHARE * len(traces), min(_ALWAYS_ALLOWED, len(traces) // 2))
    sizes: Counter[str] = Counter()
    for conversation, own_sources in sources.items():
        for source in own_sources:
            sizes[source] += turns[conversation]
    groups = {}
    parted = 0
    for conversation, own_sources in sources.items():
        small = [source for source in own_sources if sizes[source] <= largest]
        groups[conversation] = small[0] if small else conversation
        if own_sources and sizes[own_sources[0]] > max(largest, turns[conversation]):
            parted += turns[conversation]
    if parted:
        say(
            f"{parted:,} of {len(traces):,} questions rest on a source that too many share to hold "
            "it out whole. They are held out by its records, sections or passages."
        )
    return [digest(groups[conversation]) for conversation in conversations]


def _conversation(trace: StoredTrace) -> str:
    """A conversation is known by its first question. Many open with the same greeting."""
    questions = [asked.strip() for asked, _ in trace.untraced.history]
    questions.append(trace.result.question)
    asking = [question for question in questions if not only_greets(question)]
    first, *_ = asking or questions
    return digest([first, trace.document])


def _sources(trace: StoredTrace) -> list[str]:
    """What the answer rests on, from the widest to the narrowest."""
    sources = []
    if trace.document:
        sources.append(f"stated {trace.document}")
    passage = _leading_passage(trace)
    if passage and passage.origin == "search":
        file, _, _ = passage.source.partition(", ")
        sources += [f"source {file}", f"source {passage.source}"]
    if passage:
        sources.append(f"passage {digest(passage.text)}")
    return list(dict.fromkeys(sources))


def _leading_passage(trace: StoredTrace) -> Citation | None:
    """The first found passage that is cited, or else the first found, or else the context."""
    shown = [passage for event in trace.result.trace for passage in event.passages]
    for origin in ("search", "context"):
        for passage in (*trace.result.citations, *shown):
            if passage.origin == origin:
                return passage
    return None
