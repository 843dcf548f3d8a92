"""Each browser tab's workspace: made on arrival, stopped and emptied when the tab has gone."""

import gc
import threading
import time
from functools import cache

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from sgdlab.app import links
from sgdlab.app.workspace import Workspace
from sgdlab.limits import hand_back

# A connection that drops for a moment should not cost a training run.
STOP_AFTER_SECONDS = 3

_workspaces: dict[str, Workspace] = {}


def current_workspace() -> Workspace:
    if "workspace" not in st.session_state:
        st.session_state["workspace"] = Workspace()
    workspace: Workspace = st.session_state["workspace"]
    if workspace.frame.empty:
        links.read(workspace)
    if (context := get_script_run_ctx()) and runtime.exists():
        _workspaces[context.session_id] = workspace
        _start_watching()
    return workspace


@cache
def _start_watching() -> None:
    threading.Thread(target=_watch, name="sgdlab-sessions", daemon=True).start()


def _watch() -> None:
    """Streamlit forgets a closed tab only when some later one closes, so its data is freed here."""
    last_seen: dict[str, float] = {}
    while True:
        time.sleep(1)
        now, known = time.monotonic(), len(_workspaces)
        for session in list(_workspaces):
            if not runtime.exists() or runtime.get_instance().is_active_session(session):
                last_seen[session] = now
            absent = now - last_seen.setdefault(session, now)
            if absent > st.get_option("server.disconnectedSessionTTL"):
                _workspaces.pop(session).close()
                del last_seen[session]
            elif absent > STOP_AFTER_SECONDS:
                _workspaces[session].results.stop()
        if len(_workspaces) < known:
            _free_what_was_left()


def _free_what_was_left() -> None:
    for _ in range(2):  # a downloaded file is marked by one sweep and removed by the next
        runtime.get_instance().media_file_mgr.remove_orphaned_files()
    gc.collect()
    hand_back()
