"""Just enough of Firefox's Marionette protocol to drive the one that a system installs."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

_ELEMENT = "element-6066-11e4-a52e-4f735466cecf"


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession")

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert error is None, error
        return result.get("value") if isinstance(result, dict) else result

    def goto(self, url):
        self.send("Navigate", url=url)

    def evaluate(self, function, argument=None):
        script = f"return ({function})(arguments[0])"
        return self.send("ExecuteScript", script=script, args=[argument])

    def type(self, selector, text):
        element = self.send("FindElement", using="css selector", value=selector)
        self.send("ElementSendKeys", id=element[_ELEMENT], text=text)

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))


@contextmanager
def running_firefox(path, profile):
    """It listens on a free port of this machine, which it writes into its profile."""
    (profile / "user.js").write_text('user_pref("marionette.port", 0);')
    command = [path, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline, (
                    "Firefox did not start"
                )
                time.sleep(0.1)
            with (
                socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection,
                connection.makefile("rwb") as stream,
            ):
                yield Firefox(stream)
        finally:
            process.terminate()
