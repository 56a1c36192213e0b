"""`tcrag ner`: train W2NER, and score it beside the dictionary on held-out texts."""

import math
import random
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from torch import Tensor

from data_prep.readers.files import find_files
from data_prep.readers.reading import Reader
from knowledge.documents.chunking import Span
from knowledge.entities.corpora import Label, Labelled, read_labelled
from knowledge.entities.linker import Linker, write_names
from knowledge.entities.tagger import ENTITY_MODEL, Sentence, Tagger, sentence_spans
from knowledge.entities.w2ner import Entity, cell_mask, encode_grid
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import Progress, say, track
from tcrag_core.storage.atomic import new_folder
from tcrag_core.storage.manifest import digest, set_aside, sole_writer

_BATCH = 8
_HEAD_RATE = 1e-3  # as in section 8.7.6
_ENCODER_RATE = 1e-4
_WEIGHT_DECAY = 1e-4  # as in section 8.7.6


class _Example(NamedTuple):
    sentence: Sentence
    entities: list[Entity]


def train_ner(paths: Sequence[str | Path], out: Path, encoder: str, epochs: int) -> dict[str, Any]:
    train, test = split_texts(paths)
    types = _entity_types(train)
    texts = digest([(item.text, sorted(item.labels)) for item in (*train, *test)])
    inputs = {"texts": texts, "encoder": encoder, "epochs": epochs, "types": types}
    with sole_writer(out):
        earlier = ENTITY_MODEL.claim(out)
        if earlier and earlier.inputs == inputs:
            say(f"skipped: {out} is finished, for the same inputs")
            return earlier.results
        torch.manual_seed(0)
        transformers.logging.disable_progress_bar()
        tagger = Tagger(models.model_folder(encoder), types)
        examples = []
        for item in train:
            examples += _examples(tagger, item)
        _fit(tagger, examples, epochs)
        results = _evaluate(tagger, train, test)
        with new_folder(out) as folder:
            tagger.save(folder)
            ENTITY_MODEL.manifest(inputs, results).write(folder)
            if earlier:
                set_aside(out, "The texts or settings changed")
    return results


def split_texts(paths: Sequence[str | Path]) -> tuple[list[Labelled], list[Labelled]]:
    """Hold out the files with `test` in their name, or else a fifth of the texts."""
    reader = Reader()
    held_out: dict[str, Labelled] = {}  # Both are by text, so that a repeated text counts once.
    rest: dict[str, Labelled] = {}
    for path in find_files(paths):
        with reader.attempt(path):
            found = {item.text: item for item in read_labelled(path)}
            if "test" in path.name.lower():
                held_out |= found
            else:
                rest |= found
    if not held_out and not rest:
        raise reader.nothing_read(paths)
    if not held_out or not rest:
        rest |= held_out
        shuffled = sorted(rest, key=digest)
        held_out = {text: rest[text] for text in shuffled[: len(rest) // 5]}
    train = [item for text, item in rest.items() if text not in held_out]
    if not held_out or not any(item.labels for item in train):
        raise TcragError("Training needs at least five texts, some of them with mentions.")
    return train, list(held_out.values())


def scores(found: Sequence[set[Any]], gold: Sequence[set[Any]]) -> dict[str, Any]:
    """Micro precision, recall and F1 of exact matches, with a 95% bootstrap interval by text."""
    rows = []
    for its_found, its_gold in zip(found, gold, strict=True):
        rows.append((len(its_found & its_gold), len(its_found), len(its_gold)))
    counts = np.array(rows)  # [texts, 3]
    right_by_text, predicted_by_text, wanted_by_text = counts.T
    right, predicted, wanted = counts.sum(0).tolist()
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(predicted + wanted, 1),
        "f1_interval": list(ratio_interval(2 * right_by_text, predicted_by_text + wanted_by_text)),
    }


def _entity_types(items: Sequence[Labelled]) -> list[str]:
    types: set[str] = set()
    for item in items:
        types.update(label.type for label in item.labels)
    return sorted(types)


def _evaluate(
    tagger: Tagger, train: Sequence[Labelled], test: Sequence[Labelled]
) -> dict[str, Any]:
    tagged = [tagger.tag(item.text) for item in track(test, "held-out texts", len(test))]
    gold_spans = [_spans(item.labels) for item in test]
    return {
        "train_texts": len(train),
        "test_texts": len(test),
        "test_mentions": sum(len(spans) for spans in gold_spans),
        "w2ner": scores([_spans(labels) for labels in tagged], gold_spans),
        "w2ner_typed": scores(tagged, [set(item.labels) for item in test]),
        "dictionary": scores(_dictionary_spans(train, test), gold_spans),
    }


def _spans(labels: Iterable[Label]) -> set[Span]:
    return {(label.start, label.end) for label in labels}


def _dictionary_spans(train: Sequence[Labelled], test: Sequence[Labelled]) -> list[set[Span]]:
    """What the default linker finds in each text, if it knows every mention in `train`."""
    names: set[str] = set()
    for item in train:
        names.update(item.text[label.start : label.end] for label in item.labels)
    with closing(sqlite3.connect(":memory:")) as database:
        write_names(database, [(name, 0) for name in sorted(names)])
        linker = Linker(database)
        return [_linked_spans(linker, item.text) for item in test]


def _linked_spans(linker: Linker, text: str) -> set[Span]:
    linked = set()
    for spans in sentence_spans(text):
        start, _ = spans[0]
        _, end = spans[-1]
        for mention in linker.exact(text[start:end]):
            linked.add((start + mention.start, start + mention.end))
    return linked


def _examples(tagger: Tagger, item: Labelled) -> list[_Example]:
    """One for each sentence. A label is left out unless it covers whole words of one sentence."""
    examples = []
    for sentence in tagger.sentences(item.text):
        word_starting_at = {start: word for word, (start, _) in enumerate(sentence.spans)}
        word_ending_at = {end: word for word, (_, end) in enumerate(sentence.spans)}
        entities = [
            Entity(
                first_word=word_starting_at[label.start],
                last_word=word_ending_at[label.end],
                type_index=tagger.types.index(label.type),
            )
            for label in sorted(item.labels)
            if label.start in word_starting_at and label.end in word_ending_at
        ]
        examples.append(_Example(sentence, entities))
    return examples


def _fit(tagger: Tagger, examples: list[_Example], epochs: int) -> None:
    model = tagger.model.train()
    # The word embeddings stay frozen. A multilingual vocabulary is most of the encoder, and a
    # small corpus meets little of it.
    encoder = []
    head = []
    for name, parameter in model.named_parameters():
        if not name.startswith("encoder."):
            head.append(parameter)
        elif "word_embeddings" not in name:
            encoder.append(parameter)
    trained = [*encoder, *head]
    model.requires_grad_(False)
    for parameter in trained:
        parameter.requires_grad_()

    groups = [{"params": encoder, "lr": _ENCODER_RATE}, {"params": head, "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    steps = epochs * math.ceil(len(examples) / _BATCH)
    schedule = transformers.get_linear_schedule_with_warmup(
        optimizer, num_warmup_steps=steps // 20, num_training_steps=steps
    )

    shuffler = random.Random(0)
    progress = Progress("batches", steps)
    for epoch in range(1, epochs + 1):
        # A batch's grid grows with the square of its longest sentence, so batch sentences of
        # nearly one length. The noise makes the batches differ from epoch to epoch.
        examples.sort(key=lambda example: len(example.sentence.spans) + 4 * shuffler.random())
        batches = [examples[start : start + _BATCH] for start in range(0, len(examples), _BATCH)]
        shuffler.shuffle(batches)
        total_loss = 0.0
        for batch in batches:
            loss = _loss(tagger, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(trained, max_norm=1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total_loss += loss.item()
            progress.advance()
        say(f"epoch {epoch}/{epochs}: loss {total_loss / len(batches):.4f} a word")
    model.eval()


def _loss(tagger: Tagger, batch: Sequence[_Example]) -> Tensor:
    """The cross-entropy of all the real cells, divided by the number of words."""
    inputs = tagger.inputs([example.sentence for example in batch])
    logits = tagger.model(*inputs)  # [batch, words, words, labels]
    grids = torch.stack([encode_grid(example.entities, logits.shape[1]) for example in batch])
    cells = cell_mask(inputs.lengths)
    targets = grids.to(tagger.device)[cells]
    total = torch.nn.functional.cross_entropy(logits[cells], targets, reduction="sum")
    return total / inputs.lengths.sum()
