"""Build the Windows bundle from the versions in python.txt and packages.txt."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from email import message_from_bytes
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PYTHON = "3.13"
MOST_BYTES = 250_000_000
LONGEST_PATH = 130  # Windows allows 260 characters, and half are left for the user's own folder
_TARGET = ("--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON)
# These carry OpenBLAS 0.3.34, which overruns its stack on AMD's Zen 4 and 5 if a kernel is forced.
_AVOIDED = "numpy!=2.5.2,!=2.5.3,!=2.5.4,!=2.5.5"
_UNUSED = (
    *("conda-meta", "include", "libs", "bin", "etc", "share", "Scripts", "Tools", "Library"),
    *("Lib/site-packages", "Lib/test", "Lib/idlelib", "Lib/tkinter", "Lib/turtledemo"),
    *("Lib/ensurepip", "Lib/venv", "DLLs/_test*", "DLLs/_tkinter.pyd", "DLLs/t*86t.dll"),
    *("site/bin", "site/share", "site/catboost/hnsw", "site/*/NotoSerifSC-Regular.otf"),
    "site/*.dist-info/direct_url.json",  # it names the builder's folder
    *("site/PIL/_avif.*.pyd", "site/matplotlib/mpl-data/sample_data", "site/lxml/objectify.*.pyd"),
    *("site/matplotlib/mpl-data/fonts/ttf/DejaVuSerif*", "site/sklearn/datasets/images/*.jpg"),
    *("site/scipy/io/_fast_matrix_market/*.pyd", "site/xgboost/spark", "site/xgboost/testing"),
    *("site/numpy/**/*.pyi", "site/scipy/**/*.pyi", "site/pandas/**/*.pyi"),
    *(f"site/**/*.{source}" for source in ("c", "cpp", "h", "pyx", "pxd", "pxi", "tp", "lib")),
    *("site/**/tests", "**/*.pdb", "**/__pycache__"),
)


def build(out: Path, scratch: Path) -> None:
    folder = scratch / "diagnostat"
    python, licences = folder / "python", folder / "licences"
    records = _install_python(python, "--no-deps", *(HERE / "python.txt").read_text().split())
    _install_packages(python / "site", scratch)
    _gather_licences(records, python / "site", licences)
    _stand_alone(python)
    for name in ("start-windows.bat", "diagnostat.bat", "README.txt"):
        shutil.copy(HERE / name, folder)
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(ROOT / "docs", folder / "docs")
    _pack(folder, out)


def record(scratch: Path) -> None:
    records = _install_python(scratch / "python", f"python={PYTHON}")
    pins = [f"{r['name']}=={r['version']}\n" for r in records]
    (HERE / "python.txt").write_text("".join(pins))
    (HERE / "packages.txt").write_text(_resolve(scratch))


def _run(program: str, *arguments: object) -> str:
    if shutil.which(program) is None:
        sys.exit(f"The bundle is built with {program}, which is not on the path. Install it first.")
    done = subprocess.run(
        [program, *map(str, arguments)],
        stdout=subprocess.PIPE,
        text=True,
        env={"UV_NATIVE_TLS": "1", **os.environ},
    )
    if done.returncode:
        sys.exit(f"{done.stdout}{program} failed, for the reason above.")
    return done.stdout


def _install_python(folder: Path, *specs: str) -> list[dict[str, str]]:
    """Returns micromamba's record of each package that the bundle keeps."""
    source = ("--platform", "win-64", "--override-channels", "--channel", "conda-forge")
    _run("micromamba", "create", "--yes", "--quiet", "--prefix", folder, *source, *specs)
    records = (json.loads(path.read_bytes()) for path in sorted(folder.glob("conda-meta/*.json")))
    return [each for each in records if each["name"] not in ("pip", "tk")]


def _resolve(scratch: Path, *options: object) -> str:
    (unused := scratch / "unused.txt").write_text("plotly\ngraphviz\n")  # CatBoost's own plots
    (avoided := scratch / "avoided.txt").write_text(_AVOIDED)
    return _run(
        *("uv", "pip", "compile", ROOT / "pyproject.toml", *_TARGET, "--only-binary", ":all:"),
        *("--extra", "xgboost", "--excludes", unused, "--constraints", avoided),
        *("--quiet", "--no-header", "--no-annotate", *options),
    )


def _install_packages(site: Path, scratch: Path) -> None:
    recorded = HERE / "packages.txt"
    if _resolve(scratch, "--constraints", recorded).split() != recorded.read_text().split():
        sys.exit("The dependencies have changed. Run: scripts/bundle record")
    _run("uv", "build", "--quiet", "--wheel", "--out-dir", scratch, ROOT)
    _run(
        *("uv", "pip", "install", "--quiet", *_TARGET, "--only-binary", ":all:", "--no-deps"),
        *("--target", site, "--requirements", recorded, *scratch.glob("*.whl")),
    )


def _gather_licences(records: list[dict[str, str]], site: Path, folder: Path) -> None:
    """A wheel's licences stay where it put them. The index says where each package's are."""
    folder.mkdir()
    lines = ["Package, version, licence, and the folder that holds its text", ""]
    for each in records:
        name, texts = each["name"], Path(each["extracted_package_dir"], "info", "licenses")
        if texts.exists():  # not so for SQLite, which is in the public domain, or an empty package
            shutil.copytree(texts, folder / name)
        place = f"licences/{name}" if texts.exists() else "none"
        lines.append(f"{name}, {each['version']}, {each['license']}, {place}")
    for info in sorted(site.glob("*.dist-info")):
        about = message_from_bytes((info / "METADATA").read_bytes())
        licence = about["License-Expression"] or str(about["License"] or "see its text")
        if about["Name"] == "catboost":  # its wheel lacks the text, which is the same as OpenSSL's
            shutil.copy(folder / "openssl" / "LICENSE.txt", info)
        if not any(info.rglob("LICEN[CS]E*")) and not any(info.rglob("COPYING*")):
            sys.exit(f"{about['Name']} comes without the text of its licence.")
        name = licence.splitlines()[0][:60]
        lines.append(f"{about['Name']}, {about['Version']}, {name}, python/site/{info.name}")
    (folder / "index.txt").write_text("\n".join(lines), encoding="utf-8", newline="\r\n")


def _stand_alone(python: Path) -> None:
    """Python then heeds no other installation, registry key or environment variable."""
    for library in python.glob("Library/bin/*.dll"):
        if not (python / library.name).exists():
            library.rename(python / "DLLs" / library.name)  # beside the modules that load it
    (python / f"python{PYTHON.replace('.', '')}._pth").write_text(".\nDLLs\nLib\nsite\n")
    for pattern in _UNUSED:
        for path in sorted(python.glob(pattern), reverse=True):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _pack(folder: Path, out: Path) -> None:
    names = sorted(str(p.relative_to(folder.parent)) for p in folder.rglob("*") if p.is_file())
    if len(longest := max(names, key=len)) > LONGEST_PATH:
        sys.exit(f"This path is too long for Windows' own unzip: {longest}")
    packed = folder.with_suffix(".zip")
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for name in names:
            archive.write(folder.parent / name, name)
    if (size := packed.stat().st_size) > MOST_BYTES:
        sys.exit(f"The bundle has {size:,} bytes, and may have {MOST_BYTES:,}.")
    out.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(packed, out)
    print(f"{out}: {size / 1e6:.0f} MB, {len(names)} files, paths up to {len(longest)} characters")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="scripts/bundle", description=__doc__)
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("windows", help="build it").add_argument("out", type=Path, metavar="OUT.zip")
    actions.add_parser("record", help="record the newest versions")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch)) if given.action == "record" else build(given.out, Path(scratch))
