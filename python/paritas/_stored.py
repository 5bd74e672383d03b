"""C objects that have a file format."""

from typing import Any, ClassVar, Self

from ._binding import Handle, StrPath, c_string, call, load_bytes, saved_bytes
from ._c import lib


class Stored:
    _prefix: ClassVar[str]  # of the C functions _load, _save and _destroy

    def __init__(self, create: Any, *arguments: Any) -> None:
        self._handle = Handle(create, *arguments, destroy=getattr(lib, self._prefix + "_destroy"))

    @classmethod
    def load(cls, path: StrPath) -> Self:
        return cls(getattr(lib, cls._prefix + "_load"), c_string(path))

    def save(self, path: StrPath) -> None:
        call(getattr(lib, self._prefix + "_save"), self._handle.pointer, c_string(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return load_bytes, (type(self).load, saved_bytes(self.save))
