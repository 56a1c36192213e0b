"""Made-up documents that no step of data preparation takes for duplicates or rubbish."""

import json
import random

WORDS = [
    f"{a}{b}{c}"
    for a in "bdfglmnprst"
    for b in ("a", "e", "io", "u")
    for c in ("l", "nt", "sis", "x")
]


def notes(seeds, words=25):
    return [" ".join(random.Random(seed).choices(WORDS, k=words + seed % 9)) for seed in seeds]


def write_texts(path, texts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def stored_bytes(corpus):
    """All of a corpus but its recipe, which names the executor."""
    files = (path for path in corpus.rglob("*") if path.is_file() and path.name != "recipe.yaml")
    return {str(path.relative_to(corpus)): path.read_bytes() for path in files}


def write_records(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def packed(folder, model, *settings):
    """Pack `folder`/data, and return the report and the corpus."""
    from configs import load_recipe
    from data_prep.corpus.stage import prepare

    common = [f"model={model}", f"run_dir={folder / 'run'}", "data.executor.workers=1"]
    recipe = load_recipe("laptop", [*common, "data.sequence_length=256", *settings])
    prepare([folder / "data"], recipe.corpus_dir, recipe)
    return json.loads((recipe.corpus_dir / "report.json").read_text()), recipe.corpus_dir
