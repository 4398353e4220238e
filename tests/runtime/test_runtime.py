import os
import subprocess
import sys

from threadpoolctl import threadpool_info

from diagnostat.runtime.threads import single_threaded_blas

KERNELS = {
    "part.py": "from numba import njit\n@njit\ndef part(): return {value}",
    "whole.py": "from diagnostat.runtime.jit import kernel\nfrom part import part\n"
    "def whole(): return part()\nwhole.__module__ = 'diagnostat.sample'\nwhole = kernel(whole)",
}


def python(program, cwd=None, **environment):
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", **environment}
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=cwd, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), done.stderr


def test_kernels_compile_once_with_a_message_and_notice_edits(tmp_path):
    folder = tmp_path / "kernels"
    folder.mkdir()
    (folder / "whole.py").write_text(KERNELS["whole.py"])
    program = "import sys, whole; sys.modules['diagnostat.sample'] = whole; print(whole.whole())"
    runs = []
    for value in (1, 1, 2):
        (folder / "part.py").write_text(KERNELS["part.py"].format(value=value))
        printed, said = python(program, folder)
        runs.append((printed, said.count("Compiling")))
    assert runs == [("1", 1), ("1", 0), ("2", 1)]


def test_kernels_run_with_no_writable_cache_folder(tmp_path):
    (tmp_path / "__pycache__").write_text("a file, so not even root can write into it")
    (tmp_path / "plain.py").write_text(
        "from diagnostat.runtime.jit import kernel\n@kernel\ndef f(): return 7"
    )
    blocked = str(tmp_path / "__pycache__" / "cache")
    environment = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": blocked}
    assert python("import plain; print(plain.f())", tmp_path, **environment)[0] == "7"


def test_the_solver_comes_from_the_cache_in_a_later_process():
    program = "import diagnostat; diagnostat.penalized_path([[1.], [2], [4]], [1, 3, 4])"
    exec(program)
    assert python(program)[1] == ""


def test_a_forbidden_cache_folder_is_never_left_to_numbas_probe(tmp_path):
    """On Windows that probe would retry for hours."""
    (tmp_path / "__pycache__").write_text("a file, so not even root can write into it")
    (tmp_path / "plain.py").write_text(
        "from diagnostat.runtime.jit import kernel\n@kernel\ndef f(): return 7"
    )
    program = (
        "import sys; made = []; sys.addaudithook(lambda event, values: "
        "event == 'os.mkdir' and made.append(str(values[0])));"
        "import plain; print(plain.f(), sum(path.endswith('__pycache__') for path in made))"
    )
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "NUMBA_CACHE_DIR": ""}
    assert python(program, tmp_path, **home)[0] == "7 1"  # our own single try


def test_help_imports_no_numerical_library():
    program = (
        "import sys; from diagnostat.cli.app import run; run(['--help']); run(['study', '--help']);"
        "print({'numpy', 'pandas', 'scipy', 'numba', 'sklearn', 'matplotlib'} & set(sys.modules))"
    )
    assert python(program)[0].endswith("set()")


def test_the_blas_limit_is_lifted_by_its_last_holder():
    def threads():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    first, second, before = single_threaded_blas(), single_threaded_blas(), threads()
    first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
    assert set(threads()) == {1}
    second.__exit__(None, None, None)
    assert threads() == before
