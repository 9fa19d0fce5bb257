"""Prints the miss and false-alarm rates of libpraxo's redaction and of Presidio's pattern recognizers.

Usage: python bench/redaction/run.py [--kinds] [--seed N], with praxo and presidio-analyzer importable.
"""

import argparse
import importlib
from collections.abc import Callable

from samples import Sample, is_wrong, samples

import praxo

RECOGNIZERS = ("CreditCard", "Email", "Iban", "Phone", "UsSsn")


def presidio() -> Callable[[str], str]:
    """Give the recognizers for the same kinds, with their defaults and every score. None is for credentials."""
    # The email recognizer would otherwise download the list of public suffixes, of which tldextract has a copy.
    suffixes = importlib.import_module("tldextract")
    vars(suffixes)["extract"] = suffixes.TLDExtract(suffix_list_urls=(), cache_dir=None)
    predefined = importlib.import_module("presidio_analyzer.predefined_recognizers")
    recognizers = [getattr(predefined, f"{name}Recognizer")() for name in RECOGNIZERS]

    def redact(text: str) -> str:
        shown = list(text)
        for recognizer in recognizers:
            for found in recognizer.analyze(text, recognizer.supported_entities, None):
                shown[found.start : found.end] = "\0" * (found.end - found.start)
        return "".join(shown)

    return redact


def row_of(sample: Sample) -> str:
    what = "false alarms" if not sample.rule else "misses, credentials" if sample.rule == "credential" else "misses"
    return f"{'held-out' if sample.held_out else 'known'} kinds: {what}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", action="store_true", help="a row for each kind")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    redactors = (praxo.redact, presidio())
    rows: dict[str, list[Sample]] = {}
    for sample in samples(options.seed, 200):
        rows.setdefault(sample.kind if options.kinds else row_of(sample), []).append(sample)
    print(f"{'':40}{'texts':>6}{'libpraxo':>10}{'Presidio':>10}")
    for name, row in rows.items():
        rates = (sum(is_wrong(sample, redact(sample.text)) for sample in row) / len(row) for redact in redactors)
        print(f"{name:40}{len(row):6}" + "".join(f"{rate:10.1%}" for rate in rates))


if __name__ == "__main__":
    main()
