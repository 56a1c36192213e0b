import json
import re
import shutil

import pytest

from configs import load_recipe
from inference.hosting import private_deployment
from inference.vllm.server import serve
from inference.weights import load_model
from knowledge.models.cross_encoders import LocalCrossEncoder
from knowledge.models.embedding import LocalEmbedder
from tcrag import open_engine
from tcrag_core.errors import TcragError
from tcrag_core.models import model_folder

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
DAMAGES = {
    "Git LFS pointer": lambda data: POINTER,
    "cut short": lambda data: data[: len(data) * 2 // 3],
    "empty": lambda data: b"",
}


@pytest.fixture
def folder(tiny_target, tmp_path):
    return shutil.copytree(tiny_target, tmp_path / "model")


def last_shard(folder):
    return max(folder.glob("*.safetensors"))


def naming(path, cause):
    return pytest.raises(TcragError, match=f"{re.escape(str(path))} .*{cause}")


@pytest.mark.parametrize("cause", DAMAGES)
@pytest.mark.parametrize(
    "name",
    [
        "*.safetensors",
        "model.safetensors.index.json",
        "config.json",
        "tokenizer.json",
        "tokenizer_config.json",
        "generation_config.json",
    ],
)
def test_the_file_and_the_cause_are_named(folder, name, cause):
    path = max(folder.glob(name))
    path.write_bytes(DAMAGES[cause](path.read_bytes()))
    with naming(path, cause):
        open_engine(model=folder)


@pytest.mark.parametrize("name", ["*.safetensors", "config.json", "tokenizer.json"])
def test_every_way_of_loading_names_them(folder, tiny_target, name, tmp_path):
    def start_vllm():
        stand_in = tmp_path / "vllm"  # It is never run: the files are checked first.
        stand_in.touch(mode=0o755)
        deployment = private_deployment(load_recipe("laptop"), folder, None, vllm=str(stand_in))
        with serve(deployment, tmp_path / "log"):
            pass

    loaders = [
        start_vllm,
        lambda: open_engine(model=tiny_target, draft=folder),
        lambda: LocalEmbedder(str(folder)).embed(["a"]),
        lambda: LocalCrossEncoder(str(folder)).logits("a", ["b"]),
    ]
    if name != "tokenizer.json":
        loaders.append(lambda: load_model(folder, half=False))  # as the training workers do
    path = max(folder.glob(name))
    path.write_bytes(POINTER)
    for load in loaders:
        with naming(path, "Git LFS pointer"):
            load()


def test_a_shard_that_is_cut_anywhere_missing_or_a_web_page_is_named(folder):
    path = last_shard(folder)
    whole = path.read_bytes()
    for size in (3, 8, 40, len(whole) - 1):
        path.write_bytes(whole[:size])
        with naming(path, f"cut short: it has {size:,} bytes"):
            model_folder(str(folder))
    path.write_text("<html>Please log in.</html>")
    with naming(path, "no safetensors header"):
        model_folder(str(folder))
    path.unlink()
    with naming(path, "is missing"):
        model_folder(str(folder))


@pytest.mark.parametrize("name", ["chat_template.jinja", "merges.txt"])
def test_a_pointer_is_not_read_as_a_template_or_as_merges(folder, name):
    if name == "merges.txt":
        (folder / "tokenizer.json").unlink()
        (folder / "vocab.json").write_text(json.dumps({"a": 0}))
    (folder / name).write_bytes(POINTER)
    with naming(folder / name, "Git LFS pointer"):
        open_engine(model=folder)


def test_pointers_to_files_that_are_never_read_do_no_harm(folder):
    for name in ("consolidated.safetensors", "pytorch_model.bin", "tokenizer.model"):
        (folder / name).write_bytes(POINTER)
    assert open_engine(model=folder).context_length == 2048


@pytest.mark.parametrize("config", [{"chat_template": ["a"]}, {"bos_token": {"id": 1}}])
def test_a_malformed_tokenizer_config_is_named(folder, config):
    (folder / "tokenizer_config.json").write_text(json.dumps(config))
    with naming(folder / "tokenizer_config.json", "malformed"):
        open_engine(model=folder)
