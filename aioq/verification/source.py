"""What the verifier asks of a registry, whether over HTTP or from inside it. None of the answers is trusted."""

from abc import ABC, abstractmethod
from typing import Any

from aioq.formats.checkpoint import Checkpoint
from aioq.formats.merkle import proves_consistency
from aioq.formats.signatures import PublicKey
from aioq.verification.checks import proof_hashes


class Source(ABC):
    """Its methods return the API's bodies, and raise NotFound where the API would."""

    base_url: str

    @abstractmethod
    def keys(self) -> dict[str, PublicKey]: ...

    @abstractmethod
    def record(self, cert_id: str) -> Any: ...

    @abstractmethod
    def inclusion_proof(self, cert_id: str, kind: str) -> Any: ...

    @abstractmethod
    def consistency_proof(self, old_size: int, size: int) -> Any: ...

    @abstractmethod
    def reference(self, sha256: str) -> bytes: ...

    def proves_extension(self, old: Checkpoint, new: Checkpoint) -> bool:
        """Whether the registry can prove that the new tree begins with the old one."""
        if old.size > new.size:
            return False
        proof = proof_hashes(self.consistency_proof(old.size, new.size))
        return proves_consistency(old.size, new.size, proof, old.root, new.root)
