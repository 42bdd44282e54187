import asyncio
import sys

import pytest

from meetingroom.lib.errors import Invalid
from personas.providers import local
from personas.providers.errors import Fault, ProviderError
from personas.providers.local.sources import choose_gguf

FILES = ["README.md", "mmproj-Q8_0.gguf", "m-Q8_0.gguf", "m-IQ4_K_M.gguf", "m-q4_k_m.gguf", "m-Q4_K_S.gguf"]
SHARDS = ["F16/m-F16-00001-of-00002.gguf", "F16/m-F16-00002-of-00002.gguf"]


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch, tmp_path):
    for name in ("HF_HUB_CACHE", "HF_ASSETS_CACHE"):
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", str(tmp_path))


@pytest.mark.parametrize(("wanted", "chosen"), [("", ["m-q4_k_m.gguf"]), ("q8_0", ["m-Q8_0.gguf"]), ("F16", SHARDS)])
def test_chooses_the_files_of_one_quantisation(wanted, chosen):
    assert choose_gguf(FILES + SHARDS, wanted) == chosen


@pytest.mark.parametrize(
    ("files", "wanted", "message"),
    [(FILES, "Q2_K", "Choose from: m-IQ4"), (FILES[:2], "", "no GGUF file"), (SHARDS[:1], "", "parts .* are missing")],
)
def test_says_why_no_file_will_do(files, wanted, message):
    with pytest.raises(Invalid, match=message):
        choose_gguf(files, wanted)


def test_the_size_is_told_until_the_model_is_here(tmp_path):
    assert "(3.4 GB)" in local.download_notice(local.BUILT_IN)
    assert local.download_notice("maker/model:Q8_0")
    (snapshot := tmp_path / "models--maker--model/snapshots/abc").mkdir(parents=True)
    (snapshot / "m-Q8_0.gguf").touch()

    assert not local.download_notice("maker/model:Q8_0")


def test_without_the_extra_the_error_gives_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xllamacpp", None)

    with pytest.raises(Invalid, match=r'pip install "\.\[local\]"'):
        local.check(local.BUILT_IN)


def test_a_file_that_is_no_model_is_refused(tmp_path):
    (path := tmp_path / "m.gguf").write_text("<html>")

    with pytest.raises(Invalid, match="not a GGUF file"):
        local.check(str(path))


def test_a_damaged_model_is_a_lasting_fault_and_not_a_crash(tmp_path):
    (path := tmp_path / "m.gguf").write_bytes(b"GGUF" + bytes(100))

    with pytest.raises(ProviderError, match="could not be started") as raised:
        asyncio.run(local.start(str(path), lambda *progress: None))
    assert raised.value.fault is Fault.PERMANENT
