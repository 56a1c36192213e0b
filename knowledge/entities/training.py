"""`tcrag ner`: train W2NER, and score it beside the dictionary on held-out texts."""

import random
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor

from data_prep.readers.files import find_files
from data_prep.readers.reading import Reader
from knowledge.entities.corpora import Labelled, read_labelled
from knowledge.entities.linker import Linker, write_names
from knowledge.entities.tagger import ENTITY_MODEL, Sentence, Tagger, sentence_spans
from knowledge.entities.w2ner import Entity, cell_mask, encode_grid
from tcrag_core import models
from tcrag_core.errors import TcragError
from tcrag_core.intervals import ratio_interval
from tcrag_core.output.progress import say, track
from tcrag_core.storage.atomic import new_folder
from tcrag_core.storage.manifest import digest, set_aside, sole_writer

Example = tuple[Sentence, list[Entity]]
_BATCH = 8
_HEAD_RATE, _ENCODER_RATE, _WEIGHT_DECAY = 1e-3, 1e-4, 1e-4  # the first and last as in 8.7.6


def train_ner(paths: Sequence[str | Path], out: Path, encoder: str, epochs: int) -> dict[str, Any]:
    train, test = split_texts(paths)
    types = sorted({kind for item in train for *_, kind in item.labels})
    texts = digest([(item.text, sorted(item.labels)) for item in (*train, *test)])
    inputs = {"texts": texts, "encoder": encoder, "epochs": epochs, "types": types}
    with sole_writer(out):
        if (earlier := ENTITY_MODEL.claim(out)) and earlier.inputs == inputs:
            say(f"skipped: {out} is finished, for the same inputs")
            return earlier.results
        torch.manual_seed(0)
        transformers.logging.disable_progress_bar()
        tagger = Tagger(models.model_folder(encoder), types)
        _fit(tagger, [example for item in train for example in _examples(tagger, item)], epochs)
        tagged = [tagger.tag(item.text) for item in track(test, "held-out texts", len(test))]
        gold = [{label[:2] for label in item.labels} for item in test]
        results = {
            "train_texts": len(train),
            "test_texts": len(test),
            "test_mentions": sum(map(len, gold)),
            "w2ner": scores([{label[:2] for label in found} for found in tagged], gold),
            "w2ner_typed": scores(tagged, [set(item.labels) for item in test]),
            "dictionary": scores(_dictionary_spans(train, test), gold),
        }
        with new_folder(out) as folder:
            tagger.save(folder)
            ENTITY_MODEL.manifest(inputs, results).write(folder)
            if earlier:
                set_aside(out, "The texts or settings changed")
    return results


def split_texts(paths: Sequence[str | Path]) -> tuple[list[Labelled], list[Labelled]]:
    """Hold out the files with `test` in their name, or else a fifth of the texts."""
    reader = Reader()
    held: dict[str, Labelled] = {}
    rest: dict[str, Labelled] = {}
    for path in find_files(paths):
        with reader.attempt(path):
            found = {item.text: item for item in read_labelled(path)}
            (held if "test" in path.name.lower() else rest).update(found)
    if not held and not rest:
        raise reader.nothing_read(paths)
    if not held or not rest:
        rest |= held
        held = {text: rest[text] for text in sorted(rest, key=digest)[: len(rest) // 5]}
    train = [item for text, item in rest.items() if text not in held]
    if not held or not any(item.labels for item in train):
        raise TcragError("Training needs at least five texts, some of them with mentions.")
    return train, list(held.values())


def scores(found: Sequence[set[Any]], gold: Sequence[set[Any]]) -> dict[str, Any]:
    """Micro precision, recall and F1 of exact matches, with a 95% bootstrap interval by text."""
    counts = np.array([(len(f & g), len(f), len(g)) for f, g in zip(found, gold, strict=True)])
    right, predicted, wanted = counts.sum(0).tolist()
    return {
        "precision": right / max(predicted, 1),
        "recall": right / max(wanted, 1),
        "f1": 2 * right / max(predicted + wanted, 1),
        "f1_interval": list(ratio_interval(2 * counts[:, 0], counts[:, 1:].sum(1))),
    }


def _dictionary_spans(train: Sequence[Labelled], test: Sequence[Labelled]) -> list[set[Any]]:
    """The default linker, knowing every mention that W2NER was trained on."""
    with closing(sqlite3.connect(":memory:")) as database:
        write_names(database, sorted({(i.text[a:b], 0) for i in train for a, b, _ in i.labels}))
        linker = Linker(database)
        return [
            {
                (spans[0][0] + mention.start, spans[0][0] + mention.end)
                for spans in sentence_spans(item.text)
                for mention in linker.exact(item.text[spans[0][0] : spans[-1][1]])
            }
            for item in test
        ]


def _examples(tagger: Tagger, item: Labelled) -> list[Example]:
    examples = []
    for sentence in tagger.sentences(item.text):
        first = {start: i for i, (start, _) in enumerate(sentence.spans)}
        last = {end: i for i, (_, end) in enumerate(sentence.spans)}
        inside = (label for label in sorted(item.labels) if label[0] in first and label[1] in last)
        examples.append(
            (sentence, [(first[a], last[b], tagger.types.index(t)) for a, b, t in inside])
        )
    return examples


def _fit(tagger: Tagger, examples: list[Example], epochs: int) -> None:
    model, shuffler = tagger.model.train(), random.Random(0)
    # A multilingual vocabulary is most of the encoder, and a small corpus meets little of it.
    encoder = [p for name, p in model.encoder.named_parameters() if "word_embeddings" not in name]
    head = [p for name, p in model.named_parameters() if not name.startswith("encoder.")]
    model.requires_grad_(False)
    for parameter in (*encoder, *head):
        parameter.requires_grad_()
    groups = [{"params": encoder, "lr": _ENCODER_RATE}, {"params": head, "lr": _HEAD_RATE}]
    optimizer = torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    steps = epochs * -(-len(examples) // _BATCH)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 20, steps)
    for epoch in range(1, epochs + 1):
        # The grid grows with the square of the longest sentence, so batch those of one length.
        examples.sort(key=lambda example: len(example[0].spans) + 4 * shuffler.random())
        batches = [examples[i : i + _BATCH] for i in range(0, len(examples), _BATCH)]
        shuffler.shuffle(batches)
        total = 0.0
        for batch in track(batches, f"batches of epoch {epoch}", len(batches)):
            loss = _loss(tagger, batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_((*encoder, *head), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            total += loss.item()
        say(f"epoch {epoch}/{epochs}: loss {total / len(batches):.4f} a word")
    model.eval()


def _loss(tagger: Tagger, batch: Sequence[Example]) -> Tensor:
    tensors = tagger.tensors([sentence for sentence, _ in batch])
    logits, lengths = tagger.model(*tensors), tensors[-1]
    grids = torch.stack([encode_grid(entities, logits.shape[1]) for _, entities in batch])
    cells = cell_mask(lengths)
    targets = grids.to(tagger.device)[cells]
    return (
        torch.nn.functional.cross_entropy(logits[cells], targets, reduction="sum") / lengths.sum()
    )
