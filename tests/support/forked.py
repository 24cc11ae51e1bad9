"""The `nextact` command in a process of its own, without the seconds that its imports take.

One server process imports the package once, and each command is forked from it. A test of what a
command imports, or of a variable that Python reads as it starts, needs a new interpreter instead.
"""

import gc
import multiprocessing
import os
import signal
import sys
from subprocess import TimeoutExpired

_CONTEXT = multiprocessing.get_context("forkserver")


class ForkedCommand:
    """It has the methods of `subprocess.Popen` that the tests use. Output is appended to files."""

    def __init__(self, arguments, env, cwd=None, stdout=None, stderr=None):
        _CONTEXT.set_forkserver_preload(_worth_importing())
        self._process = _CONTEXT.Process(target=_run, args=(arguments, env, cwd, stdout, stderr))
        self._process.start()
        self.pid = self._process.pid

    @property
    def returncode(self):
        return self._process.exitcode

    def poll(self):
        return self.returncode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.returncode is None:
            raise TimeoutExpired("nextact", timeout)
        return self.returncode

    def send_signal(self, number):
        if self.returncode is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _worth_importing():
    """What the collected tests import, so that a run of a few does not wait for torch."""
    own = [name for name in sys.modules if name.startswith("nextact.") and "pipecat" not in name]
    # Training imports these only as it makes an optimiser, exports a network and draws a curve.
    late = ["torch._dynamo", "torch.onnx", "onnx", "matplotlib.backends.backend_agg"]
    late += ["onnxscript.function_libs.torch_lib.ops", "onnxscript.optimizer"]
    return ["pytest", "nextact.cli", "nextact.worker", *own, *late * ("torch" in sys.modules)]


def _run(arguments, env, cwd, stdout, stderr):
    from nextact.cli import main

    # A collection would copy every page that this process shares with the server.
    gc.freeze()
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd or ".")
    for descriptor, path in ((1, stdout), (2, stderr)):
        if path:
            os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT), descriptor)
    sys.argv = ["nextact", *arguments]
    main()
