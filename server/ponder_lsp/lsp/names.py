"""What the server advertises. Apart from the rest, so that `initialize` need not import that."""

COMMANDS = [
    f"ponder.{name}"
    for name in (
        *("ask", "cancel", "answer", "accept", "reject", "acceptAll", "rejectAll", "redo", "undo"),
        *("autoAccept", "check", "show", "proposed", "new", "resume", "rewind", "conversations"),
        *("history", "files", "providers", "models", "model", "plan"),
    )
]

REVIEW, ANSWER = "quickfix.ponder.review", "quickfix.ponder.answer"
FIX, ASK = "quickfix.ponder.ask", "refactor.ponder.ask"
ACTION_KINDS = [REVIEW, ANSWER, FIX, ASK]
