"""Choose a threshold at which `converged` answers are wrong no more often than you allow."""

import argparse

from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "folders",
        nargs="+",
        type=user_path,
        metavar="EVAL_DIR",
        help="the output of `tcrag eval`, on questions like those the agent will get",
    )
    add(
        "--risk",
        type=_risk,
        required=True,
        metavar="R",
        help="the error rate to keep to with 90%% confidence, such as 0.1",
    )
    add("--method", default="tcrag", metavar="NAME", help="whose traces (default: tcrag)")
    add(
        "--out",
        type=user_path,
        metavar="FILE",
        help="for agent.threshold=FILE (default: EVAL_DIR/threshold.json)",
    )
    add(
        "--check",
        nargs="+",
        type=user_path,
        metavar="DIR",
        help="evaluations on other questions, to try the threshold on",
    )


def run(args: argparse.Namespace) -> None:
    from evaluation.calibration.fitting import calibrate, read_traces, replay, require_fresh
    from tcrag.display import print_json
    from tcrag_core.errors import TcragError
    from tcrag_core.output.progress import say

    traces = read_traces(args.folders, args.method)
    others = read_traces(args.check, args.method) if args.check else None
    if others:
        require_fresh(others, traces)
    threshold, figures = calibrate(traces, args.risk)
    if threshold is None:
        print_json(figures)
        lowest = figures["lowest_risk"]
        raise TcragError(
            f"No threshold reaches a risk of {args.risk:g} with 90% confidence on these "
            f"{figures['tested_on']} questions, so no file was written. "
            + (f"The lowest that one reaches is {lowest:g}. " if lowest else "")
            + "More questions, or a better model, can lower that."
        )
    out = args.out or args.folders[0] / "threshold.json"
    out = out / "threshold.json" if out.is_dir() else out
    checked = {"check": replay(others, threshold)} if others else {}
    threshold.write(out)
    print_json(figures | checked | {"file": str(out)})
    say(
        f"At σ = {threshold.sigma:.3g}, {threshold.coverage:.0%} of the questions converge. "
        f"Use it with agent.threshold={out}"
    )


def _risk(text: str) -> float:
    try:
        if 0 < (risk := float(text)) < 1:
            return risk
    except ValueError:
        pass
    raise argparse.ArgumentTypeError("give a share between 0 and 1, such as 0.1")
