"""A sample and its setup in the URL, so that a link repeats an analysis. Nothing of an upload goes there.

The pages' own settings get there through their widgets' `bind`.
"""

import json
from dataclasses import fields, replace
from typing import Any

import streamlit as st

from sgdlab.app.workspace import DEFAULT_SAMPLE, Workspace
from sgdlab.tables.samples import SAMPLES
from sgdlab.tables.setup import Setup

NAMES = [choice.name for choice in fields(Setup)]
TEXTS = ("target", "split", "split_column", "test_value")


def read(workspace: Workspace) -> None:
    link = st.query_params.to_dict()
    workspace.use_sample(link["sample"] if link.get("sample") in SAMPLES else DEFAULT_SAMPLE)
    try:
        choices: dict[str, Any] = {
            name: link[name] if name in TEXTS else json.loads(link[name]) for name in NAMES if name in link
        }
        setup = replace(workspace.setup, **choices)
        named = {
            setup.target,
            setup.split_column or setup.target,
            *setup.roles,
            *setup.baselines,
            *setup.missing_codes,
        }
        usable = named <= set(workspace.frame.columns)
    except (ValueError, RecursionError):
        usable = False
    if usable:
        workspace.replace_setup(setup)
    else:
        st.toast("This link's settings are not valid, so the defaults are shown.", icon=":material/link_off:")


def write(workspace: Workspace) -> None:
    link = {}
    if workspace.sample is not None:
        link = {
            name: value if name in TEXTS else json.dumps(value)
            for name, value in workspace.setup.changes().items()
        }
        if workspace.setup.target != SAMPLES[workspace.sample].target:
            link["target"] = workspace.setup.target
        if workspace.sample != DEFAULT_SAMPLE:
            link["sample"] = workspace.sample
    for name in ["sample", *NAMES]:
        if name in link and st.query_params.get(name) != link[name]:
            st.query_params[name] = link[name]
        elif name not in link and name in st.query_params:
            del st.query_params[name]
