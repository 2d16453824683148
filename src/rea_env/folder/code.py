"""Running a folder's Python. Each load runs the files as they are now, and leaves no module behind."""

from __future__ import annotations

import importlib
import sys
import threading
import traceback
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

from rea_env import files
from rea_env.errors import ConfigurationInvalid
from rea_env.folder.problems import problem_at

# `sys.path` and `sys.modules` are the whole process's.
_importing = threading.RLock()


@dataclass(frozen=True)
class Code:
    module: ModuleType
    #: The file itself, and those of its folder that it imported.
    files: tuple[Path, ...]


def run_file(path: Path) -> Code:
    """Run a file, which may import the modules beside it. A failure names its file and line."""
    path = path.absolute()
    source = files.read_bytes(path, what="Python")
    module = ModuleType(f"_rea_env_folder_{path.stem}")
    module.__file__ = str(path)
    with _importing:
        known, caching = set(sys.modules), sys.dont_write_bytecode
        sys.modules[module.__name__] = module
        sys.path.insert(0, str(path.parent))
        # Bytecode is told from its source by the second, and an edit may come sooner.
        sys.dont_write_bytecode = True
        importlib.invalidate_caches()
        try:
            exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
        except (Exception, SystemExit) as error:
            raise failure_in(path, error) from error
        finally:
            sys.dont_write_bytecode = caching
            own = {name: _file_of(name, path.parent) for name in sys.modules.keys() - known}
            sys.path.remove(str(path.parent))
            for name in (name for name, file in own.items() if file):
                del sys.modules[name]
    return Code(module, tuple(sorted({file for file in own.values() if file and file.is_file()})))


def _file_of(name: str, folder: Path) -> Path | None:
    """Where a module lies, if the folder is how it was found. A virtual environment may lie there too."""
    module = sys.modules[name]
    place = getattr(module, "__file__", None) or next(iter(getattr(module, "__path__", ())), None)
    if not place or not Path(place).is_relative_to(folder):
        return None
    top = Path(place).relative_to(folder).parts[0].removesuffix(".py")
    return Path(place) if top == name.partition(".")[0].removeprefix("_rea_env_folder_") else None


def failure_in(path: Path, error: BaseException) -> ConfigurationInvalid:
    """An exception, at the last line of the folder's own code that it passed."""
    if isinstance(error, SyntaxError) and error.filename and Path(error.filename).is_relative_to(path.parent):
        return problem_at(
            error.filename, error.lineno, f"{type(error).__name__}: {error.msg}", "Correct that line."
        )
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        f
        for f in frames
        if Path(f.filename).is_relative_to(path.parent) and "site-packages" not in f.filename
    ]
    file, line = (own[-1].filename, own[-1].lineno) if own else (str(path), 1)
    if isinstance(error, ImportError):
        return problem_at(
            file,
            line,
            f"{type(error).__name__}: {error}",
            "Install it beside rea-env, or correct the import.",
        )
    ours = isinstance(error, ValueError | TypeError) and "rea_env" in Path(frames[-1].filename).parts
    return problem_at(
        file, line, str(error) if ours else f"{type(error).__name__}: {error}", "Correct that line."
    )
