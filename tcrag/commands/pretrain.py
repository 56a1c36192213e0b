"""Continue a model's pretraining on a corpus, and export it."""

import argparse

from tcrag import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        nargs="+",
        metavar="PATH",
        help="files to pack first (default: data.paths, or else the run's packed corpus)",
    )
    options.add_recipe(parser, "qwen32b")


def run(args: argparse.Namespace) -> None:
    from pretrain.trainer.launching.launch import require_trainable

    recipe = options.recipe_of(args, "qwen32b")
    require_trainable(recipe, recipe.pretrain, f"Pretraining {recipe.model}")

    from data_prep.corpus.stage import prepare
    from pretrain.lineage import with_base_of_interrupted_round
    from pretrain.planning.plan import plan_for
    from pretrain.planning.shapes import config_of, shape_of
    from pretrain.stage import exported_model, pretrain, require_corpus
    from pretrain.tuning.results import with_tuned_layout
    from tcrag.display import print_pretraining
    from tcrag.workflows.readiness import later_stage_problems
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import warn

    recipe = with_base_of_interrupted_round(recipe)
    packs = args.data or recipe.data.names_files
    if not packs:
        require_corpus(recipe)
    recipe = with_tuned_layout(recipe, options.given_of(args, "qwen32b"))
    for problem in later_stage_problems(recipe):
        warn(problem)
    if packs:
        if recipe.pretrain.nodes == 1:
            plan_for(recipe, shape_of(config_of(recipe.model))).require_fit()
            prepare(args.data or recipe.data.paths, recipe.corpus_dir, recipe)
        elif args.data:
            raise TcragError("On several nodes, pack the corpus first: make data DATA=PATH.")
    if manifest := pretrain(recipe):
        print_pretraining(manifest.results)
        print(f"Model: {exported_model(recipe)}")
