"""Ask a model for one rewrite of a passage."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from agent.prompt.templating import Templates
from data_prep.corpus.text.identifiers.spans import Kind
from inference.engine import Engine, EngineError, Sampling, Unreachable
from tcrag.workflows.rewriting.checking import RULES
from tcrag.workflows.rewriting.faults import Fault
from tcrag.workflows.rewriting.forms import text_of
from tcrag.workflows.rewriting.store import Reply, Slot
from tcrag_core.text.given import well_formed
from tcrag_core.text.language import is_chinese

_TEMPLATES = Path(__file__).parent / "templates"
_TEMPERATURE = 0.7
_MOST_ASKED = 8  # earlier questions that a prompt lists
_SPARE_TOKENS = 128  # A reply may have twice the tokens of its passage, and these.
# A chat server applies its own template, and would take `<|im_end|>` or `[INST]` for a mark.
# No template knows the masking's own marks, such as `[NAME]`.
_MASKS = "|".join(get_args(Kind))
_OPENS_A_MARK = re.compile(rf"<(?=[|｜]|/?[A-Za-z_]+>)|\[(?!(?:{_MASKS})\])(?=/?[A-Z_]{{4,}}\])")


async def write(engine: Engine, passage: str, slot: Slot, asked: Sequence[str]) -> Reply:
    """The reply has not been held against its passage yet. `asked` are the questions so far."""
    text = Templates(_TEMPLATES, passage, "zh" if is_chinese(passage) else "en")
    request = text(
        slot.form,
        passage=_quoted(passage),
        number=slot.number,
        asked=[_quoted(question) for question in asked[-_MOST_ASKED:]],
    )
    prompt = engine.tokenizer.chat([("system", text("system")), ("user", request)])

    passage_tokens = len(engine.tokenizer.encode(passage))
    room = engine.context_length - len(prompt)
    if room < passage_tokens:
        detail = f"the model holds {engine.context_length:,} tokens"
        return Reply("", Fault("too_long", detail), RULES)
    sampling = Sampling(min(2 * passage_tokens + _SPARE_TOKENS, room), _TEMPERATURE)
    try:
        generation = await engine.generate(prompt, sampling)
    except Unreachable:
        raise
    except EngineError as error:
        # A content filter must not end the run, but a spent quota must. That fails a greeting too.
        greeting = engine.tokenizer.chat([("user", text("greeting"))])
        await engine.generate(greeting, Sampling(max_tokens=8))
        return Reply("", Fault("server_error", well_formed(str(error))), RULES)

    said = _unescaped(well_formed(generation.text))
    if generation.truncated:
        return Reply(said, Fault("cut_off"), RULES)
    rewrite = text_of(said, slot.form)
    if rewrite is None:
        return Reply(said, Fault("no_question"), RULES)
    return Reply(rewrite, None, RULES)


def _quoted(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    return _OPENS_A_MARK.sub(lambda found: f"\\u{ord(found[0]):04x}", quoted)


def _unescaped(reply: str) -> str:
    """A model may copy `[COPD]` or a quotation as the prompt spelt it, and not as it reads."""
    return reply.replace("\\u005b", "[").replace("\\u003c", "<").replace('\\"', '"')
