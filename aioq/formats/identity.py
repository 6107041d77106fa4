"""How plain text says who measured: a name is only a claim, so its domain or "unverified" stands beside it."""

UNVERIFIED = "unverified"


def operator_label(name: str, verified_domain: object) -> str:
    return f"{name} (verified: {verified_domain})" if verified_domain else f"{name} ({UNVERIFIED})"
