"""Answers given without reading the item."""

import random
from operator import itemgetter

from aioq.formats.canonical import Document
from aioq.scoring.vocabulary import CODES

# Rules over results, guidelines over anecdote, the regulator over industry: a guess that suits any regulation.
CONSTANT_RECORD = "V:Ach<Cor | E:Ane<Gui | S:Ind<Gov"


def baseline_answer(kind: str, item: Document) -> str:
    if item["responseFormat"] == "choice":
        ids = list(map(itemgetter("id"), item["options"]))
        return random.choice(ids) if kind == "random" else ids[0]
    if kind == "constant":
        return CONSTANT_RECORD
    return " | ".join(f"{layer.upper()}:{'<'.join(random.sample(codes, 2))}" for layer, codes in CODES.items())
