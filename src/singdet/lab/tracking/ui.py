"""Serving MLflow's UI, and the address of the view that answers the first question."""

import os
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable
from urllib.parse import urlsplit, urlunsplit

import requests

from singdet.errors import SettingsError
from singdet.lab.project.config import Config
from singdet.lab.tracking import connection, standing, views
from singdet.lab.tracking.tracker import Tracker


def first_page(config: Config) -> str:
    """Within the UI; empty if MLflow has no runs yet. This also mends paths, and saves the views."""
    with connection.explained():
        tracker = Tracker()
        tracker.arrange()
        client = tracker.client
        own = [connection.experiment_name(config.data.name, synthetic=flag) for flag in (False, True)]
        experiments = connection.all_pages(client.search_experiments)  # the newest first
        for experiment in sorted(experiments, key=lambda experiment: experiment.name not in own):
            if standing.parents_in(client, experiment.experiment_id):
                return views.page(
                    experiment.experiment_id, views.first_view(client, experiment.experiment_id)
                )
    return ""


def server_address() -> str | None:
    """That of the server that MLFLOW_TRACKING_URI names, if it names one, without its credentials."""
    if not connection.address().startswith("http"):
        return None
    parts = urlsplit(connection.address())
    return urlunsplit((parts.scheme, parts.netloc.rpartition("@")[2], parts.path.rstrip("/"), "", ""))


def serve(options: list[str], when_ready: Callable[[str], None]) -> None:
    """Run `mlflow ui` with these options until it is stopped. `when_ready` is given its address."""
    import click
    from mlflow.cli import server

    # In the environment, because a command line is visible to other users.
    os.environ["MLFLOW_BACKEND_STORE_URI"] = connection.address()
    os.environ["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"  # which would take a dozen processes
    os.environ.setdefault("UVICORN_LOG_LEVEL", "warning")  # a line for each request would bury the address
    try:
        with server.make_context("singdet ui", ["--workers", "1", *options]) as context:
            host, port = context.params["host"], context.params["port"]
            _require_free(host, port)
            host = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
            address = f"http://{host}:{port}{context.params['static_prefix'] or ''}"
            threading.Thread(target=_await, args=(address, when_ready), daemon=True).start()
            server.invoke(context)
    except click.ClickException as error:
        raise SettingsError(f"mlflow ui: {error.format_message()}") from None


def open_in_browser(address: str) -> None:
    """Without a desktop, Python would start a text browser in the terminal."""
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        webbrowser.open(address)


def _require_free(host: str, port: int) -> None:
    """Otherwise the address that is printed would be another server's."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise SettingsError(f"cannot serve on {host}:{port} ({error}); choose another with --port") from None


def _await(address: str, when_ready: Callable[[str], None]) -> None:
    with requests.Session() as session:
        session.trust_env = False  # a proxy would not reach this machine
        while True:
            try:
                session.get(f"{address}/health", timeout=60)
                break
            except requests.RequestException:
                time.sleep(0.2)
    when_ready(address)
