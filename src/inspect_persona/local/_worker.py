"""The thread that owns a model. It belongs to no event loop, so it outlives each `eval()`."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from ._repeats import Repeats
from ._types import Inbox, ModelArgs, Reply, Request, settle

if TYPE_CHECKING:
    from ._engine import Engine


class Worker:
    def __init__(self, model_name: str, args: ModelArgs) -> None:
        self._model_name = model_name
        self._args = args
        self._inbox: Inbox = SimpleQueue()
        self._engine: Engine | None = None
        self._repeats = Repeats()
        # Not a daemon thread: one that is killed inside torch aborts the process at exit.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="persona-local")

    def submit(self, request: Request) -> Future[Reply]:
        """Queue a request. Cancelling its future stops the work on it after the current step."""
        future: Future[Reply] = Future()
        if request.temperature == 0:
            self._repeats.answer(request, future, partial(self._queue, request, future))
        else:
            self._queue(request, future)
        return future

    def _queue(self, request: Request, future: Future[Reply]) -> None:
        self._inbox.put((request, future))
        self._thread.submit(self._serve)

    def _serve(self) -> None:
        if self._inbox.empty():
            return
        try:
            if self._engine is None:
                from ._engine import Engine

                self._engine = Engine(self._model_name, self._args)
            self._engine.serve(self._inbox)
        except Exception as error:
            self._engine = None
            while not self._inbox.empty():
                settle(self._inbox.get()[1], error)


_workers: WeakValueDictionary[tuple[str, ModelArgs], Worker] = WeakValueDictionary()


def shared_worker(model_name: str, args: ModelArgs) -> Worker:
    """Inspect makes a provider per role and config; they all use one copy of the weights."""
    return _workers.setdefault((model_name, args), Worker(model_name, args))
