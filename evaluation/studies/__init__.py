"""Studies: one large paper, put to one or two arms."""
