"""Showing a background job: its progress and a Stop button, then its result or why there is none."""

import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import TypeVar

import streamlit as st

from sgdlab.app.jobs import Job
from sgdlab.app.widgets import show_error
from sgdlab.errors import DivergenceError, InputError

Result = TypeVar("Result")


def result_of(job: Job[Result], key: str, patience: float = 0.3) -> Result | None:
    """The result if it comes within `patience` seconds. If not, the page reruns when it does."""
    if not job.wait(patience):
        poll(job, key)
        return None
    if job.error is not None:
        show_failure(job, key)
        return None
    return job.result


def show_failure(job: Job, key: str) -> None:
    if isinstance(job.error, CancelledError):
        st.info("Stopped.", icon=":material/stop_circle:")
    elif isinstance(job.error, InputError | DivergenceError):
        show_error(job.error)
    elif job.error is not None:
        raise job.error
    if st.button("Run again", key=f"again-{key}", icon=":material/replay:"):
        job.restart()
        st.rerun()


def show_progress(job: Job, key: str) -> None:
    """For use in a fragment that runs on a timer. Reruns the page once the job has ended."""
    if st.session_state.get(f"stop-{key}"):
        job.stop()
        job.wait(0.1)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.progress(min(max(job.progress.fraction, 0.0), 1.0), job.status)
        st.button("Stop", key=f"stop-{key}", icon=":material/stop:")
    if not job.running:
        st.rerun()


def poll(job: Job, key: str) -> None:
    # Streamlit keeps a fragment's arguments after the tab has closed, so no fragment is given data to hold.
    _poll(weakref.ref(job), key)


@st.fragment(run_every=0.25)
def _poll(reference: Callable[[], Job | None], key: str) -> None:
    if job := reference():
        show_progress(job, key)
