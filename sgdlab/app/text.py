"""Users' text in places that Streamlit reads as Markdown, and in file names."""

import re

PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Streamlit looks for these after it has undone the escapes: links, :emoji:, :material/icons: and arrows.
FOUND_LATER = re.compile(r"(:(?=[^\s:]+:|//)|(?<=\w)@|(?<=www)\.|[<>~-](?=[=>-]))", re.IGNORECASE)
WORD_JOINER = "\u2060"  # invisible


def literal(text: object) -> str:
    """Markdown that shows `text` as typed, on one line."""
    joined = FOUND_LATER.sub(lambda found: WORD_JOINER + found[0] + WORD_JOINER, " ".join(str(text).split()))
    return PUNCTUATION.sub(r"\\\g<0>", joined)


def file_name(source: str, ending: str) -> str:
    """A download's name, from the name of what it came from."""
    words = re.findall(r"\w+", re.sub(r"\.\w{1,8}$", "", source))
    return "-".join([*words[:8], ending])[-100:]
