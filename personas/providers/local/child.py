"""The process that fetches and serves one local model, so that its memory and its crashes are its own.

It reports in lines of JSON, and ends when its standard input closes: so it outlives no parent, however that ends.
"""

import json
import os
import secrets
import sys
import threading
from pathlib import Path

import xllamacpp

from personas.providers.local.download import gguf_file
from personas.providers.local.sources import is_small

WINDOW, SMALL_WINDOW = 16_384, 4_096
IDLE_SECONDS = 600  # after which the model leaves memory until it is called again


def main(name: str) -> None:
    reports = os.fdopen(os.dup(sys.stdout.fileno()), "w", buffering=1)
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # llama.cpp prints too

    def report(**fields: object) -> None:
        print(json.dumps(fields), file=reports)

    def end_with_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    watcher = threading.Thread(target=end_with_parent, daemon=True)
    watcher.start()
    key = secrets.token_urlsafe()  # or any page open in a browser here could call it
    try:
        path = gguf_file(name, lambda text, fraction: report(text=text, fraction=fraction))
        report(text="loading its model", fraction=None)
        server = xllamacpp.Server(_parameters(path, key, small=is_small(name)))
    except Exception as error:
        report(error=str(error) or type(error).__name__)
        return
    report(url=server.listening_address, key=key)
    watcher.join()


def _parameters(path: Path, key: str, *, small: bool) -> xllamacpp.CommonParams:
    parameters = xllamacpp.CommonParams()
    parameters.model.path = str(path)
    parameters.hostnames, parameters.port, parameters.api_keys = ["127.0.0.1"], 0, [key]
    parameters.ui, parameters.verbosity = False, 1
    parameters.n_ctx, parameters.n_parallel = SMALL_WINDOW if small else WINDOW, 1
    parameters.cache_ram_mib = 1024  # keeps each seat's prompt while another speaks
    parameters.sleep_idle_seconds = IDLE_SECONDS
    if "smollm" in path.name.casefold():
        parameters.sampling.temp = 0.6
    if small:
        # Or it copies the other seat, sentence by sentence.
        parameters.sampling.dry_multiplier, parameters.sampling.dry_penalty_last_n = 0.8, SMALL_WINDOW
        parameters.sampling.dry_allowed_length = 3
    return parameters


if __name__ == "__main__":
    main(sys.argv[1])
