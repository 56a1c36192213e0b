"""Check this machine's GPUs, packages, compilers, disk and model server, and say what to do."""

import argparse

from tcrag import engines, options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--url", help="the model server to check (default: where `tcrag serve` listens)"
    )
    engines.add_served_model(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    options.add_recipe(parser, "qwen32b if there is a GPU, otherwise laptop")


def run(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from tcrag.display import print_json
    from tcrag.workflows.doctor import examine
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import printable
    from tcrag_core.system.hardware import gpu_memory_gib

    options.flags_as_settings(args, {"serve.served_model": args.served_model})
    recipe = options.recipe_of(args, "qwen32b" if gpu_memory_gib() else "laptop")
    findings = examine(recipe, args.url)
    if args.json:
        print_json([asdict(finding) for finding in findings])
    else:
        for finding in findings:
            print(printable(f"{finding.level:<8}{finding.subject:<14}{finding.message}"))
    problems = [finding.subject for finding in findings if finding.level == "problem"]
    if problems:
        raise TcragError(f"Mend what is marked above: {', '.join(problems)}.")
