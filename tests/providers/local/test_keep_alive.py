import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from clai.core.errors import ClaiError
from clai.core.events import Thinking, Words
from clai.core.messages import Form, Message, Prompt
from clai.providers.local import models
from clai.providers.local.provider import LocalProvider
from clai.store.settings import Settings

pytestmark = [pytest.mark.model, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = (Message("user", "Request: show a.txt"), Message("assistant", "cat a.txt"))
PROMPT = Prompt("Reply with one Bash command.", (Message("user", "Request: show b.txt"),), EXAMPLE * 2, Form.COMMAND)
PROSE = Prompt("Answer in one sentence.", (Message("user", "What is a cat?"),), form=Form.PROSE)


def residents():
    """Those that were started under this test's HOME."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b"clai.providers.local.resident" in (process / "cmdline").read_bytes().split(b"\0") and (
                os.fsencode(f"HOME={Path.home()}") in (process / "environ").read_bytes().split(b"\0")
            ):
                found.append(int(process.name))
    return found


def all_end():
    deadline = time.monotonic() + 30
    while residents() and time.monotonic() < deadline:
        time.sleep(0.02)
    return not residents()


@pytest.fixture(autouse=True)
def _no_resident_is_left(home):
    models.obtain(TINY, 0, lambda event: None)
    yield
    for pid in residents():
        os.kill(pid, signal.SIGTERM)
    assert all_end()


def complete(prompt=PROMPT, report=lambda event: None, **settings):
    with closing(LocalProvider(Settings(**{"local_model": TINY, "local_threads": 1} | settings))) as provider:
        return provider.complete(prompt, report).message.content


def test_concurrent_clients_share_one_process_that_ends_when_idle():
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(lambda _: complete(), range(3)))) == 1
    first = residents()
    complete()
    assert len(first) == 1
    assert residents() == first
    complete(local_keep_alive=0.1)
    assert all_end()


def test_the_client_stays_light_and_the_process_holds_nothing_of_it(work, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hunter2")
    code = f"""
import sys
from clai.cli import startup
sys.meta_path.insert(0, startup._DeferringFinder())
from clai.core.messages import Form, Message, Prompt
from clai.providers.local.provider import LocalProvider
from clai.store.settings import Settings
LocalProvider(Settings(local_model={TINY!r}, local_threads=1)).complete({PROMPT!r}, lambda event: None)
print(sorted({{"xllamacpp", "httpx"}} & set(sys.modules)))
""".replace(repr(Form.COMMAND), "Form.COMMAND")
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert (child.stdout, child.stderr) == ("[]\n", "")
    (pid,) = residents()
    assert os.getsid(pid) == pid
    assert os.readlink(f"/proc/{pid}/cwd") == "/"
    assert {os.readlink(f"/proc/{pid}/fd/{number}") for number in range(3)} == {os.devnull}
    assert b"hunter2" not in Path(f"/proc/{pid}/environ").read_bytes()


def test_a_dead_or_stale_process_is_replaced(monkeypatch):
    answer = complete()
    seen = residents()
    os.kill(seen[0], signal.SIGKILL)
    assert complete() == answer
    seen += residents()
    monkeypatch.setattr("clai.providers.local.keep_alive.__version__", "999")
    assert complete() == answer
    seen += residents()
    complete(local_threads=2)
    seen += residents()
    assert len(seen) == len(set(seen)) == 4


def test_an_interrupted_client_leaves_the_process_ready_for_the_next():
    def interrupt(event):
        if isinstance(event, Words):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        complete(PROSE, interrupt)
    (pid,) = residents()
    assert complete()
    assert residents() == [pid]


def test_an_answer_starts_again_if_the_process_dies_in_the_middle():
    events = []

    def kill(event):
        events.append(event)
        if len(events) == 2:
            os.kill(residents()[0], signal.SIGKILL)

    answer = complete(PROSE, kill)
    last_start = max(index for index, event in enumerate(events) if event == Thinking())
    assert "".join(event.text for event in events[last_start + 1 :]).strip() == answer


def test_a_folder_that_others_can_enter_is_not_used(home):
    folder = home / ".cache/clai/resident"
    folder.mkdir(parents=True)
    folder.chmod(0o777)
    assert complete()
    assert (residents(), list(folder.iterdir())) == ([], [])


def test_a_model_that_does_not_load_is_explained_and_leaves_no_process(work):
    (work / "broken.gguf").write_bytes(b"GGUF and then nonsense")
    with pytest.raises(ClaiError, match=r"broken\.gguf"):
        complete(local_model="broken.gguf")
    assert all_end()
