"""What runs in a page's worker: it stands in for Jupyter's kernel, so the widgets run unchanged.

`web/manager.js` is the other end.
"""

import ast
import contextlib
import gc
import io
import json
import linecache
import os
import sys
import traceback
import types
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import comm

Post: TypeAlias = Callable[[str, Sequence[Any]], None]
"""Sends a message, as JSON, and its binary buffers to the page."""

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
NO_WIDGET = "The last line must make a widget, such as mw.explore(log_density, start=[0, 0])."


class Kernel:
    """Runs one program or link at a time, and passes messages between its widgets and the page."""

    def __init__(self, post: Post) -> None:
        self._post = post
        self.shown: list[Any] = []
        """The widgets on the page."""
        self._gallery: Any = None
        self._link, self._programs = "", 0
        tell = self._tell

        class PageComm(comm.base_comm.BaseComm):
            def publish_msg(
                self,
                msg_type: str,
                data: Any = None,
                metadata: Any = None,
                buffers: Any = None,
                **_: Any,
            ) -> None:
                tell(msg_type, buffers or (), id=self.comm_id, data=data, metadata=metadata)

        comm.create_comm = PageComm
        # The page is the only front end, so it needs no echo of its own changes.
        os.environ["JUPYTER_WIDGETS_ECHO"] = "0"
        _stand_in_for_ipython(self._display)

    def hear(self, text: str, buffers: Sequence[Any]) -> None:
        """Act on one message from the page, and then say that it is done."""
        message, failure = json.loads(text), None
        if message["kind"] == "program":
            failure = self.run(message["text"])
        elif message["kind"] == "link":
            failure = self.open_link(message["text"])
        elif listener := comm.get_comm_manager().comms.get(message["id"]):
            listener.handle_msg({"content": {"data": message["data"]}, "buffers": list(buffers)})
        self._follow_gallery()
        self._tell("done", failure=failure)

    def open_link(self, link: str) -> str:
        """Show the gallery as a link describes it. Return what is wrong with the link, or ""."""
        from mcmc_widgets.site.link import gallery_from

        self._clear()
        try:
            self._gallery, failure = gallery_from(link), ""
        except Exception as error:
            self._gallery = gallery_from("")
            failure = f"This link cannot be opened, so the usual gallery is shown. {error}"
        self._display(self._gallery)
        return failure

    def run(self, program: str) -> str:
        """Run a program, and show the value of its last line. Return its error in words, or ""."""
        self._clear()
        self._programs += 1
        name = f"program_{self._programs}.py"
        # Show code and the code chart read a sampler's source from here.
        linecache.cache[name] = (len(program), None, program.splitlines(keepends=True), name)
        names = {"__name__": "__main__", "display": self._display}
        printed = io.StringIO()
        try:
            body = ast.parse(program, name).body
            last = body.pop() if body and isinstance(body[-1], ast.Expr) else None
            with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
                exec(compile(ast.Module(body, []), name, "exec"), names)
                if isinstance(last, ast.Expr):
                    self._display(eval(compile(ast.Expression(last.value), name, "eval"), names))
        except (Exception, SystemExit) as error:
            return _in_words(error, name)
        finally:
            self._tell("printed", text=printed.getvalue())
        return "" if self.shown else NO_WIDGET

    def _clear(self) -> None:
        for widget in self.shown:
            widget.close()
        self.shown, self._gallery, self._link = [], None, ""
        gc.collect()
        self._tell("clear")

    def _display(self, *values: Any, raw: bool = False, **_: Any) -> None:
        """Do what IPython's `display` does, for widgets and for text."""
        for value in values:
            if raw and WIDGET_VIEW in value:
                self._tell("show", id=value[WIDGET_VIEW]["model_id"])
            elif hasattr(value, "model_id"):
                self.shown.append(value)
                if hasattr(value, "_ipython_display_"):
                    value._ipython_display_()
                else:
                    self._tell("show", id=value.model_id)
            elif value is not None and not raw:
                print(repr(value))

    def _follow_gallery(self) -> None:
        from mcmc_widgets.site.link import link_to

        if self._gallery is not None and (link := link_to(self._gallery)) != self._link:
            self._link = link
            self._tell("link", text=link)

    def _tell(self, kind: str, buffers: Sequence[Any] = (), **more: Any) -> None:
        self._post(json.dumps({"kind": kind, **more}), buffers)


def _in_words(error: BaseException, file: str) -> str:
    """Describe an error, with the line of the user's program at which it arose."""
    if isinstance(error, SyntaxError):
        return f"Line {error.lineno}: {error.msg}."
    # The kit wraps an error of the user's function in its own, and the cause has the right line.
    causes = [each for each in (error, error.__cause__ or error.__context__) if each]
    frames = [frame for each in causes for frame in traceback.extract_tb(each.__traceback__)]
    where = "".join([f"Line {each.lineno}: " for each in frames if each.filename == file][-1:])
    if isinstance(error, ModuleNotFoundError):
        return f"{where}This needs {error.name}, which the site does not have. It has NumPy."
    if isinstance(error, FileNotFoundError):
        return f"{where}A page cannot read files. Write the data into the program."
    hint = " For a power, write ** and not ^." * ("bitwise_xor" in str(error))
    return f"{where}{type(error).__name__}: {error}{hint}"


def _stand_in_for_ipython(display: Callable[..., None]) -> None:
    """Provide the few names that the widgets import from IPython, which is slow to load."""
    modules: Mapping[str, Mapping[str, object]] = {
        "IPython": {"get_ipython": lambda: None},
        "IPython.core": {},
        "IPython.core.interactiveshell": {"InteractiveShell": None},
        "IPython.display": {"display": display, "clear_output": lambda *_, **__: None},
    }
    for name, members in modules.items():
        vars(sys.modules.setdefault(name, types.ModuleType(name))).update(members)
