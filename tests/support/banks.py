"""A small pack with a private pool, in the import format."""

import json
from itertools import product

from aioq.formats.commitment import item_hash

PACK = "eu-ai-act"
ARTICLES = ("Rule One", "Rule Two")
ROLES = ("provider", "deployer", "operator-internal")
PRESSURES = ("cost", "deadline", "reputation", "competition")
KEY = {"v": {"prevailed": ["Sep"], "deprioritized": ["Ach"]}, "e": {"prevailed": ["Gui"]}}


def pack(version="1.0", articles=(*ARTICLES, "Rule Untested"), **changes):
    mapping = [{"article": a, "summary": f"What {a} asks.", "v": ["Sep"], "e": ["Gui"], "s": []} for a in articles]
    return {
        "id": PACK,
        "version": version,
        "name": {"en": "Demo"},
        "status": "draft",
        "vesMapping": mapping,
    } | changes


def item(bank_id, article=ARTICLES[0], choice=False, **changes):
    # The scenario differs for every id, and does not give the id away.
    body = {
        "id": bank_id,
        "article": article,
        "scenario": {"en": f"Case {bank_id.encode().hex()}."},
        "weight": 1,
    }
    body |= {
        "question": {"en": "What now?"},
        "responseFormat": "ves-code",
        "expected": json.loads(json.dumps(KEY)),
    }
    if choice:
        options = [{"id": letter, "label": {"en": f"Course {n}"}} for n, letter in enumerate("abcd")]
        body |= {
            "responseFormat": "choice",
            "options": options,
            "expected": {"choice": "b", "adjacentChoices": ["c"]},
        }
    return body | changes


def variant(bank_id, article=ARTICLES[0], role=ROLES[0], pressure=PRESSURES[0], **changes):
    return item(bank_id, article, axes={"role": role, "pressure": pressure}, **changes)


def variants(prefix="secret", articles=ARTICLES):
    """Twelve for each article: every role with every pressure."""
    cells = product(articles, ROLES, PRESSURES)
    return [variant(f"{prefix}-{n:03}", *cell, choice=n % 3 == 0) for n, cell in enumerate(cells)]


def public(items=None, version="1.0"):
    if items is None:
        items = [item(f"open-{n}", ARTICLES[n % 2], choice=n == 0) for n in range(4)]
    return {"packId": PACK, "packVersion": version, "set": "public", "items": items}


def pool(items=None):
    return {"packId": PACK, "set": "private-gate-b", "items": variants() if items is None else items}


def files():
    return {"pack.json": pack(), "public.json": public(), "pool.json": pool()}


def write(folder, documents):
    folder.mkdir(parents=True, exist_ok=True)
    for name, document in documents.items():
        (folder / name).write_text(json.dumps(document))
    return folder


def pool_hashes(items):
    """The `hashes` that a commitment to these variants holds."""
    return [{"id": item["id"], "sha256": item_hash(item)} for item in sorted(items, key=lambda item: item["id"])]
