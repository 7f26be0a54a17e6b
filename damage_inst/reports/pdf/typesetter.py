"""Typst, with fonts for every script. Data reaches a template as JSON, so no text is ever read as markup."""

import json
import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import typst

_TEMPLATES = Path(__file__).parents[1] / "assets" / "pdf"
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")  # Noto Sans; they are located, and never run
_PROBE = b'#import "style.typ": fonts\n#set text(font: fonts)\n#sys.inputs.text'
_SPACES = {"\t": " ", "\r": "", "\v": "\n", "\f": "\n"}
_CACHED_RUNS = 11  # Typst's bindings keep what was last used up to this many runs ago


class Typesetter:
    """Works in a scratch `folder`, which is all that a template can read."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.unprintable: dict[str, str] = {}  # each character that no font has, with a text that holds it
        shutil.copytree(_TEMPLATES, folder, dirs_exist_ok=True)
        specs = filter(None, map(find_spec, _FONT_PACKAGES))
        self._fonts = typst.Fonts(
            font_paths=[p for spec in specs for p in spec.submodule_search_locations or ()]
        )
        self._prints = dict.fromkeys([*map(chr, range(32, 127)), "\n"], True)

    def write(self, template: str, data: dict[str, Any], path: Path) -> int:
        """Set `data` by the `template`, as the PDF file `path`. Returns its number of pages."""
        compiler = self._compiler(template, data)
        compiler.compile(output=path, pdf_tags=False)
        pages = int(compiler.query("<pages>", field="value", one=True))
        for _ in range(_CACHED_RUNS):  # so that memory holds one part's layout, and not eleven
            compiler.compile(b"")
        return pages

    def _compiler(self, template: str, data: dict[str, Any]) -> typst.Compiler:
        self._probe(sorted(set().union(*_texts(data)) - self._prints.keys() - _SPACES.keys()))
        inputs = {"data": json.dumps(self._printable(data))}
        return typst.Compiler(
            self.folder / template, root=self.folder, font_paths=self._fonts, sys_inputs=inputs
        )

    def _probe(self, characters: Sequence[str]) -> None:
        """Learn which of `characters` some font has. For PDF/A, Typst refuses to print an empty box."""
        if not characters:
            return
        compiler = typst.Compiler(root=self.folder, font_paths=self._fonts)
        try:
            text = " ".join(characters).encode().decode()  # fails for the stray bytes of a file's name
            compiler.compile(_PROBE, sys_inputs={"text": text}, pdf_standards="a-2b", timestamp=0)
        except (typst.TypstError, UnicodeEncodeError):
            if len(characters) == 1:
                self._prints[characters[0]] = False
            else:
                self._probe(characters[: len(characters) // 2])
                self._probe(characters[len(characters) // 2 :])
        else:
            self._prints.update(dict.fromkeys(characters, True))

    def _printable(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._printable(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._printable(each) for each in value]
        if isinstance(value, str) and not (value.isascii() and value.isprintable()):
            return "".join(self._character(each, value) for each in value)
        return value

    def _character(self, character: str, text: str) -> str:
        if character in _SPACES:
            return _SPACES[character]
        if self._prints[character]:
            return character
        self.unprintable.setdefault(character, text)
        return f"[U+{ord(character):04X}]"


def _texts(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return [text for each in value for text in _texts(each)]
    return [value] if isinstance(value, str) else []
