"""Put the app together, and serve it on loopback until it is interrupted."""

import logging
import mimetypes
import secrets
import socket
import threading
from collections.abc import Callable

from flask import Flask
from waitress.server import create_server

from diagnostat.app import guard
from diagnostat.app.processes import keep_temporary_files_in
from diagnostat.app.runs import Runs
from diagnostat.app.views import analysis, layout, results, tables
from diagnostat.app.views.context import LARGEST_UPLOAD, Services, Speller
from diagnostat.app.workers import Workers
from diagnostat.errors import DataError

_FORM_BYTES = 20_000_000  # a wide table's form has a part for each column
# Python takes these from Windows' registry, where other programs leave wrong ones.
_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".html": "text/html",
}


def create_app(services: Services, token: str, port: int) -> Flask:
    for suffix, kind in _TYPES.items():
        mimetypes.add_type(kind, suffix)
    app = Flask("diagnostat.app")
    app.config.update(MAX_FORM_PARTS=None, MAX_FORM_MEMORY_SIZE=_FORM_BYTES)
    app.extensions["diagnostat"] = services
    guard.protect(app, token, port)
    layout.set_up(app)
    for module in (tables, analysis, results):
        app.register_blueprint(module.pages)
    return app


def serve(runs: Runs, port: int, spell: Speller, announce: Callable[[str], object]) -> None:
    """Port 0 is any free one. `announce` is given the address, with its token, once it is open."""
    try:
        listener = socket.create_server((guard.HOST, port))
    except OSError as error:
        raise DataError(
            "Port {port} cannot be used: {cause}. Give another `port`, or leave it out.",
            port=port,
            cause=error.strerror,
        ) from None
    port, token, workers = listener.getsockname()[1], secrets.token_urlsafe(32), Workers(runs)
    keep_temporary_files_in(runs.temporary)  # where uploads are buffered
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    server = create_server(
        create_app(Services(runs, workers, spell), token, port),
        sockets=[listener],
        threads=8,
        max_request_body_size=LARGEST_UPLOAD + _FORM_BYTES,
    )
    try:
        address = f"http://{guard.HOST}:{port}/?token={token}"
        # A terminal's own browser would keep this thread until the user left it.
        threading.Thread(target=announce, args=[address], daemon=True).start()
        workers.warm_up()
        server.run()
    finally:
        workers.close()
        server.close()
