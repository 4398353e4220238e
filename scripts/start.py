"""What the double-click starters run: prepare .venv if need be, then open the app.

Any Python from 3.6 runs this file, so that an old one can look for a better one. Only the
dependencies are installed. diagnostat itself runs from src, so the folder may be moved or renamed.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = str(VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
STAMP = VENV / "installed-app.toml"
VERSIONS = ("3.13", "3.12", "3.11", "3.14", "3.15")  # those with the most wheels come first
_IS_SUITABLE = "import sys; assert sys.version_info >= (3, 11) and sys.maxsize > 2**32"
_DEPENDENCIES = """import tomllib
project = tomllib.load(open("pyproject.toml", "rb"))["project"]
print(*project["dependencies"], *project["optional-dependencies"]["xgboost"], sep="\\n")"""

SAYINGS = {
    "installing": (
        "The first start downloads about 300 MB, and takes a few minutes.",
        "首次启动需要下载约 300 MB，耗时几分钟，请保持联网。",
    ),
    "running": ("Keep this window open while you work.", "使用期间请不要关闭本窗口。"),
    "python": (
        "No Python on this computer can run diagnostat. Install 64-bit Python 3.13 from "
        "python.org, and try again.",
        "本机没有能运行 diagnostat 的 Python。请从 python.org 安装 64 位的 Python 3.13 后重试。",
    ),
    "wheel": (
        "A library that is named above is not made for any Python on this computer. Install "
        "64-bit Python 3.13 from python.org, and try again.",
        "上面提到的组件不支持本机已有的 Python。请从 python.org 安装 64 位的 Python 3.13 后重试。",
    ),
    "network": (
        "The libraries could not be downloaded. Your network may need a mirror of Python's "
        "packages, or a proxy: ask your IT department for the address. On Windows, the bundle "
        "needs no network at all; see docs/guides/install.md.",
        "无法下载所需的组件。您的网络可能需要使用 Python 软件包镜像或代理，地址请咨询信息科。"
        "Windows 用户也可以改用无需联网的免安装版，见 docs/zh/tutorial.md。",
    ),
    "certificate": (
        "The download was refused, because its certificate is not trusted. Check this computer's "
        "date. If the hospital inspects traffic, ask IT to set PIP_CERT to its certificate file.",
        "证书不受信任，下载被拒绝。请检查本机的日期；如果医院网络会检查流量，"
        "请让信息科把 PIP_CERT 设为医院的证书文件。",
    ),
    "disk": (
        "The disk is full. Free 2 GB, and try again.",
        "磁盘空间不足。请腾出 2 GB 后重试。",
    ),
    "long": (
        "This folder's path is too long. Move the folder nearer to the top of the disk.",
        "本文件夹的路径太长。请把它移到更靠近磁盘根目录的位置。",
    ),
    "rights": (
        "A file could not be written. Close diagnostat's other windows, move this folder to one "
        "of your own, or ask for your virus scanner to allow it.",
        "无法写入文件。请关闭 diagnostat 的其他窗口，把本文件夹移到您自己的文件夹中，"
        "或在杀毒软件中信任它。",
    ),
    "other": (
        "The set-up failed, for the reason above. The next start will try again.",
        "安装没有成功，原因见上方。下次启动时会重新安装。",
    ),
}
_SIGNS = {  # in what pip prints; the first that fits is the cause
    "disk": r"Errno 28\b|WinError 112\b",
    "long": r"Long Path|WinError 206\b|Errno (36|63)\b",
    "rights": r"OSError.*(Errno (13|30)|WinError (5|32))\b|Error: \[(Errno (13|30)|WinError 5)\]",
    "certificate": r"CERTIFICATE_VERIFY_FAILED",
    "wheel": r"No matching distribution|ResolutionImpossible",
    "network": r"Retrying|timed out|HTTP error|ProxyError|Connection|DO NOT MATCH THE HASHES",
}


def say(key):
    print("", *SAYINGS[key], sep="\n", flush=True)


def works(*command):
    hidden = subprocess.DEVNULL
    try:
        return not subprocess.call(command, stdin=hidden, stdout=hidden, stderr=hidden)
    except OSError:
        return False


def failure(*command):
    """Run a command in view. Returns why it failed, or None."""
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = ""
    for line in process.stdout:
        said += line.decode("utf-8", "replace")
        print(line.decode("utf-8", "replace").rstrip(), flush=True)
    if process.wait() == 0:
        return None
    return next((cause for cause, sign in _SIGNS.items() if re.search(sign, said)), "other")


def pythons():
    """The command for each suitable Python, once."""
    named = [["py", "-" + v] if os.name == "nt" else ["python" + v] for v in VERSIONS]
    chosen = [[os.environ["PYTHON"]]] if os.environ.get("PYTHON") else []
    seen = set()
    for command in [*chosen, *named, [sys.executable], ["python3"], ["python"]]:
        if works(*command, "-c", _IS_SUITABLE):
            kind = subprocess.check_output([*command, "-c", "import sys; print(sys.version)"])
            if kind not in seen:
                seen.add(kind)
                yield command


def is_whole():
    return works(PYTHON, "-c", "import flask, numpy")


def install():
    """Into .venv as it is. Returns why that failed, or None."""
    needs = subprocess.check_output([PYTHON, "-c", _DEPENDENCIES]).decode().splitlines()
    pip = (PYTHON, "-m", "pip", "install", "--disable-pip-version-check", "--only-binary", ":all:")
    cause = failure(*pip, *needs)
    # pip says that there is no wheel even when it could not look. pip itself always has one.
    if cause == "wheel" and not works(*pip, "--dry-run", "--ignore-installed", "pip"):
        return "network"
    return cause or failure(PYTHON, "-c", "import flask, numpy")


def set_up():
    """Mend .venv, or else make it anew with each Python in turn. Returns why not, or None."""
    cause = "python"
    if works(PYTHON, "-c", _IS_SUITABLE + "; import pip"):
        cause = install()
    for python in pythons():
        if cause not in ("python", "wheel", "other"):
            break
        shutil.rmtree(str(VENV), ignore_errors=True)
        cause = failure(*python, "-m", "venv", str(VENV)) or install()
    return cause


def took_another_route():
    """Ask for a mirror or a proxy. pip reads both from the environment."""
    print("\nPaste an address, or just press Enter to skip it. 请粘贴地址，或直接按回车键跳过。")
    try:
        mirror, proxy = input("Mirror 镜像: ").strip(), input("Proxy 代理: ").strip()
    except EOFError:
        return False
    if mirror:
        os.environ["PIP_INDEX_URL"] = mirror
    if mirror.startswith("http://"):  # as a hospital's own often is; pip would ignore it
        os.environ["PIP_TRUSTED_HOST"] = mirror.split("/")[2]
    if proxy:
        os.environ["PIP_PROXY"] = proxy
    return bool(mirror or proxy)


def main():
    os.chdir(str(ROOT))
    for name in ("PYTHONHOME", "PYTHONPATH"):  # other programs leave these set for their own Python
        os.environ.pop(name, None)
    os.environ["PYTHONIOENCODING"] = "utf-8"  # so that pip's words can be read back
    wanted = (ROOT / "pyproject.toml").read_bytes()
    if not (STAMP.exists() and STAMP.read_bytes() == wanted and is_whole()):
        say("installing")
        cause = set_up()
        while cause:
            say(cause)
            if cause not in ("network", "certificate") or not took_another_route():
                return 1
            cause = set_up()
        STAMP.write_bytes(wanted)
    say("running")
    os.environ["PYTHONPATH"] = str(ROOT / "src")
    command = [PYTHON, "-m", "diagnostat", "app", *sys.argv[1:]]
    return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(0)
