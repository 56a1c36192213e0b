"""What the export gate measures: losses, the exam, the agent's protocol, and chat replies."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from configs import Recipe
from data_prep.readers.document import stable_id
from inference.tokenizer import ChatTokenizer, TokenizerFiles
from pretrain.gating.changes import outcomes_of
from pretrain.gating.decoding import greedy_replies
from pretrain.gating.likelihood import answered_rightly
from pretrain.gating.questions import Questions, Trial
from pretrain.trainer.batches import TokenRow
from pretrain.trainer.learner import Learner
from pretrain.trainer.loop import by_source
from pretrain.trainer.runs import Record
from tcrag_core.text.language import language_of

Outcomes = dict[str, dict[str, float]]  # for each figure, a score by the name of each item


class Probes:
    def __init__(
        self,
        learner: Learner,
        validation: Sequence[TokenRow],
        base: Path,
        recipe: Recipe,
        medical: list[int],
        questions: Questions,
    ) -> None:
        """`medical` are the sources that count towards the medical loss."""
        self._learner = learner
        self._validation = validation
        self._medical = medical
        self._questions = questions
        self._reply_tokens = recipe.pretrain.gate.reply_tokens
        files = TokenizerFiles.read(base)
        self._tokenizer = ChatTokenizer(files)
        texts = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
        self._general: list[TokenRow] = []
        for text in texts["general"]:
            ids = self._tokenizer.encode(text)[: recipe.data.sequence_length]
            self._general.append({"input_ids": ids, "lengths": [len(ids)]})
        chats = texts["chat"][: recipe.pretrain.gate.chat_prompts]
        self._chats: list[str] = chats if files.chat_template else []
        self._shown: list[str] = texts["shown"] if files.chat_template else []

    def __call__(self) -> Record:
        learner = self._learner
        tally = learner.evaluate(self._validation)
        figures = by_source("validation_loss", tally, learner.sources)
        figures["validation_tokens"] = sum(tally.predictions)
        if any(tally.predictions[source] for source in self._medical):
            figures["medical_loss"] = tally.mean(self._medical)
        figures["general_loss"] = learner.evaluate(self._general).mean()
        return figures | self.ask()

    def ask(self) -> Record:
        """The part of a check that the gate's settings can change: all but the losses."""
        figures: Record = {}
        outcomes: Outcomes = {}
        exam = self._questions.exam
        if exam:
            right = answered_rightly(self._learner, exam)
            pairs = zip(exam, right, strict=True)
            outcomes["exam_accuracy"] = {question.name: int(score) for question, score in pairs}
            figures["exam_is_excluded"] = self._questions.exam_is_excluded
        if self._chats:
            of_replies, figures["samples"] = self._converse()
            outcomes |= of_replies
        for key, scores in outcomes.items():
            figures[key] = sum(scores.values()) / len(scores)
        return figures | {"outcomes": outcomes}

    def asks_more_than(self, check: Record) -> bool:
        """Whether some of the present items are missing from that earlier check."""
        trial = self._new_trial()
        names = {
            "exam_accuracy": [question.name for question in self._questions.exam],
            "protocol": [self._reply_name(case) for case in trial.outcomes()] if trial else [],
            "replies_ended": [self._chat_name(text) for text in self._chats],
        }
        return any(set(each) - outcomes_of(check, key).keys() for key, each in names.items())

    def _converse(self) -> tuple[Outcomes, list[Record]]:
        """The outcomes of all that takes a reply, and the replies that the model card shows."""
        # 1. The chat prompts share their passes with the protocol's first turns.
        trial = self._new_trial()
        texts = [*self._chats, *self._shown]
        prompts = [self._tokenizer.chat([("user", text)]) for text in texts]
        replies = self._replies(prompts + (trial.prompts() if trial else []))
        reply_to = dict(zip(texts, replies, strict=False))
        ended = {text: reply[-1] in self._tokenizer.end_ids for text, reply in reply_to.items()}
        outcomes: Outcomes = {
            "replies_ended": {self._chat_name(text): int(ended[text]) for text in self._chats}
        }
        samples = []
        for text in self._shown:
            ids = reply_to[text][:-1] if ended[text] else reply_to[text]
            samples.append(_sample("chat", text, self._tokenizer.decode(ids), not ended[text]))

        # 2. A model that thought or planned first is asked to go on.
        if trial:
            trial.hear(replies[len(texts) :])
            while trial.prompts():
                trial.hear(self._replies(trial.prompts()))
            outcomes |= self._protocol_outcomes(trial.outcomes())
            samples += [_sample("agent", *sample) for sample in trial.samples()]
        return outcomes, samples

    def _protocol_outcomes(self, cases: Mapping[str, Mapping[str, bool]]) -> Outcomes:
        """A case's overall score is the share of its demands that it met."""
        outcomes: Outcomes = {"protocol": {}}
        for case, demands in cases.items():
            name = self._reply_name(case)
            outcomes["protocol"][name] = sum(demands.values()) / len(demands)
            for demand, is_met in demands.items():
                outcomes.setdefault(f"protocol_{demand}", {})[name] = int(is_met)
        return outcomes

    def _new_trial(self) -> Trial | None:
        new_trial = self._questions.new_trial
        return new_trial() if new_trial else None

    def _replies(self, prompts: list[list[int]]) -> list[list[int]]:
        return greedy_replies(self._learner, prompts, self._tokenizer.end_ids, self._reply_tokens)

    def _chat_name(self, text: str) -> str:
        return self._reply_name(f"{language_of(text)}-{stable_id(text)}")

    def _reply_name(self, name: str) -> str:
        """With another limit on its reply, it is another item."""
        return f"{name}-{self._reply_tokens}"


def _sample(kind: str, prompt: str, reply: str, was_cut: bool) -> Record:
    return {"kind": kind, "prompt": prompt, "reply": reply, "was_cut": was_cut}
