"""The packed corpus: when it has to be built, and how it is stored."""

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from configs import Recipe, save_recipe
from data_prep.corpus.changes import corpus_changes
from data_prep.corpus.chat_sources import chat_inputs
from data_prep.corpus.exclusions import (
    Exclusions,
    add_exclusions,
    check_present,
    earlier_exclusions,
    exclusions_digest,
)
from data_prep.corpus.omissions import check_forgotten_paths
from data_prep.corpus.packing.shares import check_shares
from data_prep.corpus.readings import (
    how_outdated,
    reading_inputs,
    same_but_for_reading,
    same_but_for_rewrites,
    unfinished_run,
)
from data_prep.corpus.sources import (
    SHARES_FILE,
    Source,
    find_sources,
    shares_of,
    warn_of_stray_rewrites,
)
from data_prep.corpus.stored_inputs import Digests, InputFiles, StoredInputs, read_stored_inputs
from data_prep.readers.notices import Notices, by_file, keeping
from data_prep.readers.reading import content_digests, stamp_digest
from tcrag_core import models
from tcrag_core.errors import require_extra
from tcrag_core.output.progress import say, warn
from tcrag_core.storage.atomic import new_folder
from tcrag_core.storage.manifest import Format, Manifest, digest, set_aside, sole_writer

CORPUS = Format("packed corpus", 1)


def prepare(
    paths: Sequence[str | Path], out: Path, recipe: Recipe, *, clear_exclusions: bool = False
) -> Manifest:
    """Write the corpus of `paths` and of the recipe's sources to `out`, unless it is there.

    The recipe's exclusions add to those that `out` was given before, unless these are cleared.
    """
    require_extra("train", "Packing a corpus", "datasets", "datatrove")
    place = out.resolve()
    scratch = place.with_name(f".{place.name}.work")
    hub = place.with_name(f".{place.name}.hub")
    notices: Notices = {}
    with sole_writer(out), keeping(notices):
        # 1. Find the exclusions and the sources.
        earlier = CORPUS.claim(out)
        before = read_stored_inputs(out)
        if before and not paths:
            check_forgotten_paths(out, before, recipe.data)
        carried = Exclusions() if clear_exclusions else _carried(out, earlier)
        exclusions, benchmarks = add_exclusions(carried, recipe.data.exclude)
        must_record = clear_exclusions or bool(exclusions.paths)
        data = recipe.data.model_copy(update={"exclude": exclusions.paths})
        skipped = [place, *_set_aside_folders(out)]
        if not place.is_relative_to(recipe.replay_dir.resolve()):
            skipped.append(recipe.replay_dir)
        sources = find_sources(paths, data, skipped=skipped, hub=hub, rewrites=recipe.rewrites_dir)
        check_shares(sources)
        if place == recipe.corpus_dir.resolve():
            warn_of_stray_rewrites(sources, recipe.rewrites_dir)
        tokenizer = models.model_folder(recipe.model, weights=False)
        hashes = {source.name: content_digests(source.files) for source in sources}
        if before:
            _keep_stamps(hashes, before, out)
        inputs = {
            "sources": {source.name: _identity(source, hashes[source.name]) for source in sources},
            "excluded": exclusions_digest(exclusions.files),
            "tokenizer": tokenizer_digest(tokenizer),
            "data": data.model_dump(
                mode="json", include={"sequence_length", "validation_fraction"}
            ),
            **reading_inputs(sources),
            **chat_inputs(sources, tokenizer, recipe.model),
        }

        # 2. Keep the corpus that is there, or say why it is packed again.
        if earlier and before and _same_contents(before.files.excluded, exclusions.files):
            inputs["excluded"] = earlier.inputs["excluded"]
        if earlier and _can_stay(earlier, inputs, out, recipe):
            check_present(exclusions, benchmarks, packing=False)
            if must_record:
                exclusions.write(out)
            if earlier.inputs == inputs:
                _say_skipped(out, earlier)
            return earlier
        files = InputFiles(sources=hashes, excluded=exclusions.files)
        if earlier:
            after = StoredInputs(files=files, model=recipe.model, exclude=exclusions.paths)
            say(f"{out} has to be packed again:")
            for change in corpus_changes(earlier.inputs, inputs, before, after):
                say(f"  {change}")
        check_present(exclusions, benchmarks, packing=True)

        # 3. Record the exclusions. They are read first, so that a wrong file is not carried.
        from data_prep.corpus.build import Build  # datatrove takes a second to import
        from data_prep.corpus.matching.contamination import Questions

        questions = Questions(benchmarks) if benchmarks else None
        if must_record:
            exclusions.write(out)

        # 4. Pack.
        work = _work_folder(scratch, inputs, sources)
        build = Build(work, sources, data)
        report = build.run(tokenizer, questions, paths)
        report["notices"] = by_file(notices)
        for warning in report["warnings"]:
            warn(warning)
        with new_folder(out) as folder:
            build.collect(folder, report, digest(inputs))
            files.write(folder)
            save_recipe(recipe.model_copy(update={"data": data}), folder)
            totals = {
                key: value for key, value in report.items() if key not in ("sources", "warnings")
            }
            totals["unreadable"] = len(report["unreadable"])
            totals["notices"] = len(notices)
            manifest = CORPUS.manifest(inputs, totals)
            manifest.write(folder)
            if earlier:
                set_aside(out, "The files or settings changed")
        shutil.rmtree(scratch)
    return manifest


def tokenizer_digest(folder: Path) -> str:
    """Equal for two models exactly when token ids mean the same to both."""
    return digest(models.plain_tokenizer(models.tokenizer_json(folder)).get_vocab())


def _can_stay(earlier: Manifest, inputs: dict[str, Any], out: Path, recipe: Recipe) -> bool:
    """New readers, rules or rewrites do not take its corpus from a run, which could not resume.

    They come by themselves, even into the command that began the run. Any other change was asked.
    """
    if earlier.inputs == inputs:
        return True
    run = unfinished_run(earlier, run_dirs=[out.absolute().parent, recipe.run_dir])
    if run is None:
        return False
    if not same_but_for_rewrites(earlier.inputs, inputs):
        warn(
            f"{run} is unfinished, and can resume only on the corpus that is about to be set "
            f"aside. To keep that at {out}, stop now, and restore its files and settings."
        )
        return False
    if same_but_for_reading(earlier.inputs, inputs):
        cause = how_outdated(earlier)
        other_way = "set another run_dir"
    else:
        cause = "it was packed with other rewrites, or with none"
        other_way = f"set another run_dir and copy {recipe.rewrites_dir} into it"
    warn(
        f"{out} is out of date: {cause}. It is kept, because {run} is unfinished and needs it. "
        f"To pack the files again, finish that run, delete it, or {other_way}."
    )
    return True


def _work_folder(scratch: Path, inputs: dict[str, Any], sources: Sequence[Source]) -> Path:
    """The folder is named after the inputs, so that only a run of the same inputs resumes in it.

    A share shows to be out of reach only after hours. The work up to then serves any shares.
    """
    files = [list(map(str, source.files)) for source in sources]
    unshared = {name: source | {"share": None} for name, source in inputs["sources"].items()}
    work = scratch / digest([inputs | {"sources": unshared}, files])
    stale = set(scratch.glob("*")) - {work}
    used_shares = work / SHARES_FILE
    if used_shares.exists() and json.loads(used_shares.read_bytes()) != shares_of(sources):
        stale.add(work)
    if stale:
        say("starting the work files again: an interrupted run had other inputs or older readers")
    for folder in stale:
        shutil.rmtree(folder)
    if work.exists():
        say("resuming from the work files of an interrupted run")
    return work


def _carried(out: Path, earlier: Manifest | None) -> Exclusions:
    """The exclusions that `out` was given before.

    If a run was killed just after it set the last corpus aside, that corpus still counts.
    """
    kept = [folder for folder in _set_aside_folders(out) if (folder / "inputs.json").exists()]
    if earlier or not kept:
        return earlier_exclusions(out, out, earlier)
    newest = max(kept, key=lambda folder: (folder / "inputs.json").stat().st_mtime_ns)
    return earlier_exclusions(out, newest, CORPUS.read(newest))


def _set_aside_folders(out: Path) -> list[Path]:
    place = out.resolve()
    return [folder for folder in place.parent.glob("*.[0-9]*") if folder.stem == place.name]


def _keep_stamps(hashes: dict[str, Digests], before: StoredInputs, out: Path) -> None:
    """Put a file's stamp into `hashes` where the stored corpus knows the file by its stamp.

    A corpus may hold the size and time of a large .json file in place of its hash. If it could
    read that file, and the stamp is the same, it need not be packed again.
    """
    for source, digests in hashes.items():
        stored = set(before.files.sources.get(source, {}).values())
        for file, content in digests.items():
            if content in stored:
                continue
            stamp = stamp_digest(Path(file))
            if stamp in stored and Path(file).name not in _unreadable_names(out):
                digests[file] = stamp


def _unreadable_names(out: Path) -> set[str]:
    report = json.loads((out / "report.json").read_bytes())
    return {Path(file).name for file in report["unreadable"]}


def _same_contents(old: Digests, new: Digests) -> bool:
    """A second copy of a benchmark excludes nothing more."""
    return set(old.values()) == set(new.values())


def _say_skipped(out: Path, manifest: Manifest) -> None:
    say(f"skipped: {out} already holds the corpus of these files")
    unreadable = manifest.results.get("unreadable")
    if unreadable:
        warn(
            f"{unreadable} file(s) were unreadable when it was packed; its report names them. "
            "To try them again unchanged, delete that folder."
        )


def _identity(source: Source, hashes: Digests) -> dict[str, object]:
    """What a source's part of the corpus depends on. Moving its files does not change this."""
    files = digest(sorted((Path(file).name, content) for file, content in hashes.items()))
    settings = {"kind", "weight", "columns"}
    if source.settings.share:  # A corpus that has no shares stays what it was without them.
        settings.add("share")
    if source.settings.about_patients is not None:
        settings.add("about_patients")
    return {"files": files, **source.settings.model_dump(mode="json", include=settings)}
