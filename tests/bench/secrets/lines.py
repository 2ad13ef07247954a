"""Model-labelled lines. Their values are made up on the spot, so that no scanner takes this project for a leak.

Each secret stands between ⟦ and ⟧, and ⟦=⟧ repeats the first. A line with none must stay as it is.
‹m20› becomes 20 random letters and digits, ‹p› those with symbols, ‹l› small letters and digits, ‹h› hex, ‹U› capitals
and digits, ‹d› digits, ‹b› base64. ↵ is a line break, and ⇒ begins the other speaker's turn.
"""

import random
import re
import string
from pathlib import Path

ALPHABETS = {
    "m": string.ascii_letters + string.digits,
    "p": string.ascii_letters + string.digits + "!@#%^&*-_+",
    "l": string.ascii_lowercase + string.digits,
    "h": "0123456789abcdef",
    "U": string.ascii_uppercase + string.digits,
    "d": string.digits,
    "b": string.ascii_letters + string.digits + "+/",
}
SECRET = re.compile("⟦(.*?)⟧")


def read(name):
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8").splitlines()


def filled(line, seed):
    """Its turns, and its secrets."""
    choose = random.Random(f"{seed}{line}").choices
    marked = re.sub(r"‹(\w)(\d+)›", lambda m: "".join(choose(ALPHABETS[m[1]], k=int(m[2]))), line).replace("↵", "\n")
    secrets = [secret for secret in SECRET.findall(marked) if secret != "="]
    return SECRET.sub(lambda m: secrets[0] if m[1] == "=" else m[1], marked).split("⇒"), secrets


def is_wrong(line, seed, mask_turns):
    """Whether five characters in a row of a secret are left, or a line with no secret was changed."""
    turns, secrets = filled(line, seed)
    masked = mask_turns(turns, starts_with_reply="⟦=⟧" not in line and len(turns) > 1)
    if not secrets:
        return masked != turns
    left, around = "\n".join(masked).replace("[secret]", " "), "\n".join(filled(SECRET.sub("", line), seed)[0])
    pieces = {secret[start : start + 5] for secret in secrets for start in range(max(1, len(secret) - 4))}
    return any(piece in left and piece not in around for piece in pieces)


def mask_turns(turns, *, starts_with_reply):
    from afterword.capture.redaction import Masker

    masker = Masker(key=b"test")
    return [masker.mask(turn, ("c", n % 2 != starts_with_reply)) for n, turn in enumerate(turns)]
