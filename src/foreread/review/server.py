"""Run the service: the web server, the workers and the DICOM receiver."""

import ipaddress
import shutil
import socket
import ssl
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import filelock
import uvicorn

from foreread.drafting.model import Model
from foreread.errors import ForereadError
from foreread.exchange.dicomweb import Dicomweb
from foreread.exchange.receiver import TITLE, receiving
from foreread.exchange.sending import sender
from foreread.review.accounts import Accounts
from foreread.review.service import Service
from foreread.review.store.database import SERVING_LOCK, Store
from foreread.review.web.app import application
from foreread.review.workflow import queue
from foreread.review.workflow.drafting import StudyDrafter
from foreread.review.workflow.intake import take_in_from_sender
from foreread.study import File

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True, slots=True)
class Options:
    """Where a service listens, and which other systems it talks to.

    `names` are what browsers may call it. `senders` may send it DICOM, and are written TITLE@HOST;
    a study that they send is drafted after `quiet` seconds without a file. Signed reports go to
    `send_to`, and studies can be fetched from `pacs`.
    """

    host: str = "127.0.0.1"
    port: int = 8000
    names: Sequence[str] = ()
    certificate: Path | None = None
    key: Path | None = None
    senders: Sequence[str] = ()
    dicom_host: str | None = None
    dicom_port: int = 11112
    quiet: float = 20
    send_to: str | None = None
    pacs: str | None = None
    opens_browser: bool = False


def serve(model: Model, store: Store, options: Options, say: Callable[[str], None]) -> None:
    """Run the service until it is interrupted."""
    _check_tls(options)
    drafter, accounts = StudyDrafter(model, store), Accounts(store)
    steps = [partial(queue.draft_next, drafter)]
    if options.send_to:
        steps.append(partial(queue.send_next, store, sender(options.send_to)))
    pacs = Dicomweb(options.pacs) if options.pacs else None
    with ExitStack() as running:
        _claim(store, running)
        listener = running.enter_context(_listener(options.host, options.port))
        queue.queue_outdated(drafter)
        workers = [running.enter_context(queue.Worker(step)) for step in steps]

        def wake() -> None:
            for worker in workers:
                worker.wake()

        if options.senders:
            keep = partial(_keep, store, options.quiet)
            where = options.dicom_host or options.host, options.dicom_port
            port = running.enter_context(receiving(*where, options.senders, keep))
            say(f"Receiving DICOM as {TITLE} on port {port}.")
        names = frozenset(name.lower() for name in (*_LOOPBACK, options.host, *options.names))
        app = application(Service(drafter, accounts, wake, bool(options.send_to), pacs), names)
        settings = uvicorn.Config(
            app,
            lifespan="off",
            ws="none",
            access_log=False,  # a search puts a patient's name in the address
            log_level="error",
            server_header=False,
            ssl_certfile=options.certificate,
            ssl_keyfile=options.key,
            timeout_graceful_shutdown=5,
        )
        address = _address(options, listener.getsockname()[1])
        say(f"Serving {store.folder} at {address}")
        if accounts.invitation:
            address += f"#/setup/{accounts.invitation}"
            say(f"Make the first account at {address}")
        if options.opens_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        uvicorn.Server(settings).run([listener])


def _keep(store: Store, quiet: float, path: Path, title: str) -> None:
    take_in_from_sender(store, File(path, "image.dcm"), f"({title})", quiet)


def _claim(store: Store, running: ExitStack) -> None:
    """One service a store. Uploads are spooled inside it, so none is left in a shared folder."""
    try:
        running.enter_context(filelock.FileLock(store.folder / SERVING_LOCK, timeout=0))
    except filelock.Timeout as error:
        raise ForereadError(f"Another foreread is serving {store.folder}.") from error
    shutil.rmtree(store.scratch)
    store.scratch.mkdir(0o700)
    running.callback(setattr, tempfile, "tempdir", tempfile.tempdir)
    tempfile.tempdir = str(store.scratch.resolve())


def _check_tls(options: Options) -> None:
    if options.certificate:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(
                options.certificate, options.key
            )
        except OSError as error:
            raise ForereadError(
                f"{options.certificate} and its key cannot be used ({error.strerror}). Give both "
                "in PEM form."
            ) from error
    elif options.key:
        raise ForereadError("--key needs --certificate.")
    elif not _is_loopback(options.host):
        raise ForereadError(
            f"On {options.host}, passwords and reports would cross the network unencrypted. Give "
            "--certificate and --key, or stay on 127.0.0.1 behind a proxy that has TLS."
        )


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=512)
    except OSError as error:
        raise ForereadError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with --port."
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(options: Options, port: int) -> str:
    name = options.names[0] if options.names and not _is_loopback(options.host) else options.host
    return f"http{'s' * bool(options.certificate)}://{f'[{name}]' if ':' in name else name}:{port}/"
