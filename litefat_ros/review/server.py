"""The Flask application, its access checks, and its server on loopback."""

import logging
import secrets
from pathlib import Path

from flask import Flask, Response, abort, g, jsonify, make_response, render_template, request
from jinja2 import FileSystemLoader
from waitress.server import create_server
from werkzeug.exceptions import BadRequest, Conflict, HTTPException, InternalServerError, NotFound

from litefat_ros.errors import LitefatError
from litefat_ros.file_io import sanitize_filename
from litefat_ros.recordings.writers.templating import TEMPLATE_DIRECTORY, configure_environment
from litefat_ros.review import api, pages
from litefat_ros.review.fleet import ConflictError, Fleet, InvalidEditError, UnknownAlertError

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 1 << 20
RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # no face is left in the browser's cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app(fleet: Fleet, token: str) -> Flask:
    """`token` is the first segment of every path. A cookie would also be sent to other ports of the host."""
    app = Flask(__name__, static_folder=None)
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=MAX_REQUEST_BYTES)
    app.jinja_loader = FileSystemLoader([Path(__file__).with_name("templates"), TEMPLATE_DIRECTORY])
    configure_environment(app.jinja_env)
    app.jinja_env.filters["sanitize_filename"] = lambda path: sanitize_filename(str(path))
    for module in api, pages:
        app.register_blueprint(module.blueprint, url_prefix=f"/{token}")

    @app.before_request
    def check_access() -> None:
        if request.headers.get("Origin") not in (None, f"http://{request.host}"):
            abort(403, "Requests from other sites are refused.")
        if not secrets.compare_digest(request.path.split("/")[1].encode(errors="replace"), token.encode()):
            abort(
                403, "Open the address that litefat review printed. It changes each time the command starts."
            )
        g.fleet = fleet

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(RESPONSE_HEADERS)
        return response

    app.register_error_handler(HTTPException, _render_error)
    app.register_error_handler(InvalidEditError, lambda error: _render_error(BadRequest(f"{error}.")))
    app.register_error_handler(LitefatError, lambda error: _render_error(InternalServerError(str(error))))
    app.register_error_handler(
        UnknownAlertError, lambda _: _render_error(NotFound("The results have changed. Reload the page."))
    )
    app.register_error_handler(
        ConflictError, lambda _: _render_error(Conflict("This alert was changed in another tab."))
    )
    return app


def _render_error(error: HTTPException) -> Response:
    """A refused request gets plain text, because every page contains the token."""
    message, status = sanitize_filename(error.description or error.name), error.code or 500
    if "fleet" not in g:
        return Response(message, status, mimetype="text/plain")
    is_api_request = request.path.split("/")[2:3] == ["api"]
    body = (
        jsonify(error=message)
        if is_api_request
        else render_template("error.html", title=error.name, message=message)
    )
    return make_response(body, status)


def serve_results(results_directory: Path, port: int) -> None:
    """Print the address, and serve until the process is interrupted. Port 0 selects a free port."""
    if not results_directory.is_dir():
        raise LitefatError(f"{results_directory} is not a directory; expected the --out of `litefat analyze`")
    fleet, token = Fleet(results_directory), secrets.token_urlsafe(24)
    snapshot = fleet.read_snapshot()
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        server = create_server(
            create_app(fleet, token), host=HOST, port=port, max_request_body_size=MAX_REQUEST_BYTES
        )
    except OSError as error:
        raise LitefatError(f"cannot listen on --port={port}: {error.strerror}") from error
    print(f"Drives: {len(snapshot.drives)}, alerts: {len(snapshot.alerts)}. Ctrl-C stops the server.")
    print(f"http://{HOST}:{server.effective_port}/{token}/", flush=True)  # type: ignore[union-attr]
    server.run()
