"""What an operator declares about a run, as it is signed."""

from aioq.formats import schemas
from aioq.formats.canonical import Document


def declared_runner(declared: Document) -> schemas.Runner:
    context, prompt = declared.get("adaptationContextSha256"), declared.get("promptSha256")
    return {
        "selfDeclared": True,
        "maxTokens": declared.get("maxTokens"),
        "temperature": declared.get("temperature"),
        "adaptationContextSha256": context and context.lower(),
        "promptSha256": prompt and prompt.lower(),
        "language": declared.get("language"),
        "reasoningEffort": declared.get("reasoningEffort"),
    }
