"""Let in only the user's own browser, and give a page no more powers than it needs."""

import hmac

from flask import Flask, Response, request

from diagnostat.messages import LANGUAGES, Note, translate

HOST = "127.0.0.1"
_OWN_PAGES = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
# A report quotes the user's cells. Its scripts run with no origin, cookies or network.
_RESULTS = (
    "sandbox allow-scripts allow-modals; default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; img-src data:; form-action 'none'; frame-ancestors 'self'"
)
_REFUSAL = Note("Open diagnostat with the full address that it printed when it started.")


def protect(app: Flask, token: str, port: int) -> None:
    cookie = f"diagnostat_{port}"  # a browser shares cookies among a host's ports
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    def is_token(given: str | None) -> bool:
        return hmac.compare_digest((given or "").encode(errors="replace"), token.encode())

    @app.before_request
    def admit() -> Response | None:
        host = request.headers.get("Host")
        is_here = host in hosts and request.headers.get("Origin") in (None, f"http://{host}")
        # Another port's page counts as the same site, so it would be sent the cookie.
        is_own = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        has_cookie = is_own and is_token(request.cookies.get(cookie))
        if is_here and (has_cookie or is_token(request.args.get("token"))):
            return None
        refusal = "\n\n".join(translate(_REFUSAL, lang) for lang in LANGUAGES)
        return Response(refusal, 403, mimetype="text/plain")

    @app.after_request
    def restrict(response: Response) -> Response:
        if response.status_code != 403 and is_token(request.args.get("token")):
            response.set_cookie(cookie, token, httponly=True, samesite="Strict")
        is_result = request.endpoint == "results.file"
        response.headers["Content-Security-Policy"] = _RESULTS if is_result else _OWN_PAGES
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"  # or the browser would keep patients' data
        return response
