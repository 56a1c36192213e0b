"""tcrag as another project gets it: installed into a new environment, away from the checkout."""

import json
import os
import shlex
import subprocess
import sys
import zipfile

import pytest

from tcrag_core.errors import how_to_install
from tests.support.commands import ROOT
from tests.support.mock_chat import MockChat

pytestmark = pytest.mark.slow

QUESTION = "What is the starting dose of metformin?"
RIGHT = "Metformin starts at 500 mg a day with food."
WRONG = "Metformin starts at 5000 mg a day with food."
NO_MODELS = ("knowledge.embedder=null", "knowledge.reranker=null")


class Installation:
    def __init__(self, folder, source):
        self.folder = folder
        self._source = source
        subprocess.check_call([sys.executable, "-m", "venv", folder / "environment"])

    def run(self, program, *arguments):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [self.folder / "environment/bin" / program, *arguments]
        done = subprocess.run(
            command, cwd=self.folder, env=variables, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def install(self, extra=""):
        requirement = f"tcrag{extra} @ {self._source}"
        self.run("pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", requirement)

    def verdicts(self, *options):
        """Whether the right dose and the wrong dose are supported."""
        lines = []
        for answer in (RIGHT, WRONG):
            lines.append(json.dumps({"question": QUESTION, "answer": answer, "passages": [RIGHT]}))
        (self.folder / "answers.jsonl").write_text("\n".join(lines))
        checks = json.loads(self.run("tcrag", "verify", "answers.jsonl", "--json", *options))
        return [check["supported"] for check in checks]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """It is built from the source distribution, as a release would be."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.check_call([sys.executable, "-m", "build", "--outdir", folder, ROOT])
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_its_packages_and_no_tests(wheel):
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    packages = {name.partition("/")[0] for name in shipped}
    tracked = subprocess.check_output(["git", "ls-files", "-z", *packages], cwd=ROOT, text=True)
    assert set(tracked.strip("\0").split("\0")) - shipped == set()
    assert packages.isdisjoint({"tests", "benchmarks", "docs", "examples"})


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_indexes_answers_verifies_and_trains(origin, wheel, tiny_recipe, tmp_path):
    # The pip that comes with Python 3.11 refuses a git URL with no host.
    source = wheel.as_uri() if origin == "wheel" else f"git+file://localhost{ROOT}"
    installed = Installation(tmp_path, source)

    # 1. The base install has no torch, and works with a served model.
    installed.install()
    packages = json.loads(installed.run("pip", "list", "--format", "json"))
    assert "torch" not in [package["name"] for package in packages]
    home = installed.run("python", "-c", "import tcrag; print(tcrag.__file__)")
    assert home.startswith(str(tmp_path))
    (tmp_path / "metformin.md").write_text(f"# Metformin\n\n{RIGHT}\n")
    installed.run("tcrag", "index", "metformin.md", "--kb", "kb", *NO_MODELS)

    def doctor(last_message, _):
        if "500 mg" in last_message:
            return f"Conclusion: {RIGHT}"
        return "Search documents: metformin dose"

    # This judge accepts both doses, so it is tcrag that has to catch the wrong one.
    with MockChat(doctor, verdicts={RIGHT: "A 1", WRONG: "A 1"}) as model:
        asked = installed.run(
            "tcrag", "ask", QUESTION, "--kb", "kb", "--url", model.url, "--json", *NO_MODELS
        )
        assert installed.verdicts("--url", model.url) == [True, False]
    result = json.loads(asked)
    assert result["status"] == "converged"
    assert "metformin.md" in result["citations"][0]["source"]

    # 2. With the training extra it checks with the real small models, and trains a tiny one.
    installed.install("[train]")
    assert installed.verdicts("--recipe", "laptop") == [True, False]
    installed.run("tcrag", "demo", "--recipe", tiny_recipe, "--out", "run")
    assert list((tmp_path / "run/pretrain/model").glob("*.safetensors"))
    assert list((tmp_path / "run/draft").rglob("*.safetensors"))

    # 3. The command that `doctor` gives for an extra adds it to this very installation.
    remedy = shlex.split(how_to_install("service").partition("run: ")[2].partition(" (")[0])
    installed.run("python", *remedy[1:], "--no-compile")
    installed.run("python", "-c", "import service.app")
