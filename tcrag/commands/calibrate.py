"""Choose a threshold at which `converged` answers are wrong no more often than you allow."""

import argparse
from contextlib import suppress

from tcrag_core.text.given import user_path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folders",
        nargs="+",
        type=user_path,
        metavar="EVAL_DIR",
        help="folders that `tcrag eval` wrote, on questions like those that the agent will get",
    )
    parser.add_argument(
        "--risk",
        type=_risk,
        required=True,
        metavar="R",
        help="the highest share of converged answers that may be wrong, such as 0.1; it holds "
        "with 90%% confidence",
    )
    parser.add_argument(
        "--method",
        default="tcrag",
        metavar="NAME",
        help="the method of the evaluation to calibrate (default: tcrag)",
    )
    parser.add_argument(
        "--out",
        type=user_path,
        metavar="FILE",
        help="the threshold file to write, for agent.threshold=FILE (default: "
        "EVAL_DIR/threshold.json)",
    )
    parser.add_argument(
        "--check",
        nargs="+",
        type=user_path,
        metavar="DIR",
        help="evaluations on other questions, to test the threshold on",
    )


def run(args: argparse.Namespace) -> None:
    from evaluation.calibration.run import run_calibration
    from tcrag.display import print_json
    from tcrag_core.output.progress import say

    calibration = run_calibration(
        args.folders, method=args.method, risk=args.risk, check=args.check or (), out=args.out
    )
    figures = calibration.figures
    print_json(figures)
    calibration.require_threshold()
    say(
        f"At σ = {figures['sigma']:.3g}, {figures['coverage']:.0%} of the questions converge. "
        f"Use it with agent.threshold={calibration.file}"
    )


def _risk(text: str) -> float:
    with suppress(ValueError):
        risk = float(text)
        if 0 < risk < 1:
            return risk
    raise argparse.ArgumentTypeError("give a share between 0 and 1, such as 0.1")
