import miner


def read_baskets(content, **options):
    """Return each basket as its sorted labels, joined by spaces."""
    dataset = miner.read(content.encode() if isinstance(content, str) else content, **options)
    return [" ".join(basket) for basket in dataset.decode_rows(slice(None))]


def read_note_counts(content, **options):
    return {note["code"]: note["count"] for note in miner.read(content.encode(), **options).notes}
