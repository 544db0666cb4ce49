"""Where the `nearer` command starts. It is ready for Ctrl-C before anything slow is imported."""

import signal
import sys

_INTERRUPTED = 130


def main() -> None:
    """Run the command. Ctrl-C ends it with one word, whatever error a library makes of that."""
    interrupts = []

    def interrupt(*_: object) -> None:
        interrupts.append(True)
        raise KeyboardInterrupt

    def on_swallowed(failure: sys.UnraisableHookArgs) -> None:
        if not interrupts:
            return sys.__unraisablehook__(failure)
        import threading  # a callback cannot pass an error on, so raise it again just after

        threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]).start()

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:  # not under nohup or &
        signal.signal(signal.SIGINT, interrupt)
    sys.unraisablehook = on_swallowed
    try:
        from nearer.cli import app

        app.main()
    except BaseException:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        if interrupts:
            print("\nStopped.", file=sys.stderr)
            sys.exit(_INTERRUPTED)
        raise


if __name__ == "__main__":
    main()
