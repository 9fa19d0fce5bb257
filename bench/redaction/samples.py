"""Generates the set. A model wrote each kind and its label; the seed chooses the values and their surroundings."""

import base64
import json
import string
import uuid
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

Make = Callable[[Random], str]
ALPHANUMERIC = string.ascii_letters + string.digits


class Sample(NamedTuple):
    kind: str
    rule: str  # that should hide the value, or "" if the text should stay as it is
    held_out: bool
    text: str
    value: str


def fill(rng: Random, shape: str) -> str:
    """Put a digit for each #, one from 2 to 9 for each N, a hex digit for each ~ and a letter or digit for each *."""
    choices = {"#": string.digits, "N": "23456789", "~": "0123456789abcdef", "*": ALPHANUMERIC}
    return "".join(rng.choice(choices.get(c, c)) for c in shape)


def shaped(*shapes: str) -> Make:
    return lambda rng: fill(rng, rng.choice(shapes))


def with_check_digit(digits: str) -> str:
    total = sum(int(d) if i % 2 else sum(divmod(2 * int(d), 10)) for i, d in enumerate(reversed(digits)))
    return digits + str(-total % 10)


def card(*shapes: str, separators: tuple[str, ...] = (" ",), zero: str = "0") -> Make:
    def make(rng: Random) -> str:
        number = fill(rng, rng.choice(shapes))
        number = number[:-1] + with_check_digit(number[:-1].replace(" ", ""))[-1]
        digits = {ord("0") + i: ord(zero) + i for i in range(10)}
        return number.translate(digits).replace(" ", rng.choice(separators))

    return make


def iban(*shapes: str, separator: str = "", case: Callable[[str], str] = str.upper) -> Make:
    def make(rng: Random) -> str:
        country, account = rng.choice(shapes).split()
        account = fill(rng, account)
        check = 98 - int("".join(str(int(c, 36)) for c in f"{account}{country}00")) % 97
        number = f"{country}{check:02}{account}"
        return case(separator.join(number[i : i + 4] for i in range(0, len(number), 4)))

    return make


def encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def web_token(rng: Random) -> str:
    parts = [json.dumps(part).encode() for part in ({"alg": "HS256"}, {"sub": fill(rng, "*" * 12)})]
    return ".".join(map(encoded, [*parts, rng.randbytes(32)]))


def private_key(rng: Random) -> str:
    label = rng.choice(("", "RSA ", "EC ", "OPENSSH ")) + "PRIVATE KEY"
    return f"-----BEGIN {label}-----\n{base64.encodebytes(rng.randbytes(300)).decode()}-----END {label}-----"


def within(make: Make, *frames: str) -> Make:
    """Give a value with text of its own around it. A NUL marks each end of the value."""
    return lambda rng: rng.choice(frames).replace("{}", f"\0{make(rng)}\0")


SIXTEEN = (
    "4### #### #### ####",
    "53## #### #### ####",
    "23## #### #### ####",
    "6011 #### #### ####",
    "354# #### #### ####",
)
OTHER_LENGTHS = ("37## ###### #####", "36## ###### ####", "4### #### #### #", "62## #### #### #### ###")
ACCOUNTS = ("DE " + "#" * 18, "GB WEST" + "#" * 14, "FR " + "#" * 23, "ES " + "#" * 20, "BE " + "#" * 12)
PASSWORD = shaped("****#*****", "***#!****", "*****#-******")

# The rules were written with these kinds in mind.
KNOWN: dict[str, tuple[str, Make]] = {
    "card, bare": ("credit_card", card(*SIXTEEN, *OTHER_LENGTHS, separators=("",))),
    "card, 4x4": ("credit_card", card(*SIXTEEN, separators=(" ", "-"))),
    "card, other lengths": ("credit_card", card(*OTHER_LENGTHS, separators=(" ", "-"))),
    "card, full-width": ("credit_card", card(*SIXTEEN, separators=("\u3000", "\uff0d", ""), zero="\uff10")),
    "card, then expiry": ("credit_card", within(card(*SIXTEEN), "{} 12/29 123", "{} 0428", "{} 737")),
    "card, mistyped": ("credit_card", shaped(*SIXTEEN)),
    "phone, E.164": ("phone", shaped("+4474########", "+49151########", "+8613#########", "+9198########")),
    "phone, written": (
        "phone",
        shaped("+44 (0)20 7### ####", "+33 6 ## ## ## ##", "0049 30 N#######", "+55 (11) 9####-####"),
    ),
    "phone, US": ("phone", shaped("(415) N##-####", "212-N##-####", "312.N##.####", "617N######")),
    "IBAN": ("iban", iban(*ACCOUNTS)),
    "IBAN, spaced": ("iban", iban(*ACCOUNTS, separator=" ")),
    "IBAN, lower case": ("iban", iban(*ACCOUNTS, separator=" ", case=str.lower)),
    "email": ("email", shaped("ana.***@example.org", "****+tag@mail.example.com", "########@163.com")),
    "SSN": ("ssn", shaped("1##-N#-N###", "4##-N#-N###")),
    "API key": (
        "credential",
        shaped("sk-proj-" + "*" * 64, "ghp_" + "*" * 36, "AIza" + "*" * 35, "sk_live_" + "*" * 24),
    ),
    "private key": ("credential", private_key),
    "JWT": ("credential", web_token),
    "bearer token": ("credential", within(shaped("~" * 40, "*" * 32), "Authorization: Bearer {}")),
    "password in URL": ("credential", within(PASSWORD, "postgres://app:{}@db.example.com/x", "redis://:{}@cache:6379")),
    "card, stripe data": (
        "credit_card",
        within(card(*SIXTEEN, separators=("",)), ";{}=29121010000?", "%B{}^LI/BO^2912"),
    ),
    "card, in a query": ("credit_card", within(card(*SIXTEEN, separators=("", "+", "%20")), "/pay?n={}&exp=1229")),
    "card, in pairs": ("credit_card", card("4# ## ## ## ## ## ## ##")),
    "phone, in a link": (
        "phone",
        within(shaped("4474########", "49151########"), "https://wa.me/{}", "tel:+{}", "sip:+{}@pbx"),
    ),
    "phone, national": ("phone", shaped("06 ## ## ## ##", "04## ### ###", "(11) 9####-####", "8 (916) ###-##-##")),
    "email, other scripts": ("email", shaped("\u0438\u0432\u0430\u043d###@example.com", "\u738b\u4f1f@example.cn")),
    "key, other services": ("credential", shaped("pat-na1-" + "~" * 32, "pcsk_" + "*" * 60)),
    "password, in a command": ("credential", within(PASSWORD, "curl -u bo:{} x", "login --password={}")),
    "password, in settings": (
        "credential",
        within(PASSWORD, "spring.datasource.password={}", "<password>{}</password>"),
    ),
    "parcel number": ("", shaped("1Z###AA1##########", "9400 1### #### #### #### ##", "N### #### ####")),
    "decimal": ("", lambda rng: repr(rng.uniform(-1, 1) * 10 ** rng.randint(0, 6))),
    "UUID": ("", lambda rng: str(uuid.UUID(int=rng.getrandbits(128), version=4))),
    "Unix time": ("", shaped(*("17" + "#" * n for n in (8, 11, 14, 17)))),
    "snowflake": ("", lambda rng: str(rng.randrange(10**17, 2 * 10**18))),
    "order number": ("", shaped("order N" + "#" * 15, "11#-#######-#######", "INV-N#########", "order_id=N#########")),
    "hash": ("", shaped("~" * 32, "~" * 40, "sha256:" + "~" * 64)),
    "version": ("", shaped("10.0.#####.####", "v#.##.#+2026010#######", "1##.0.####.###")),
    "IP address": ("", lambda rng: ".".join(str(rng.randrange(256)) for _ in range(4)) + fill(rng, ":N###")),
    "date": ("", shaped("2026-0N-1#T1#:3#:4#.######Z", "0N.0N.2026 1#:3#", "0N/1#/2026", "20260N1#1#3#4#")),
    "git remote": ("", shaped("git@github.com:team/****.git", "ssh://git@code.example.org/****.git")),
    "file name": ("", shaped("logo-***@2x.png", "pkg@#.##.#", "lib@#.#.#-beta.tgz")),
}

# No rule was changed for these. A kind for which one is changed moves above.
HELD_OUT: dict[str, tuple[str, Make]] = {
    "card, Thai digits": ("credit_card", card(*SIXTEEN, zero="\u0e50")),
    "card, in XML": ("credit_card", within(card(*SIXTEEN, separators=("",)), "<Acct>{}</Acct>", '<input value="{}">')),
    "card, in SQL": ("credit_card", within(card(*SIXTEEN, separators=("",)), "INSERT INTO pay VALUES (7,'{}',1229);")),
    "phone, other countries": (
        "phone",
        shaped("+234 803 ### ####", "+971 50 ### ####", "+65 9### ####", "+354 6## ####"),
    ),
    "IBAN, hyphens": ("iban", iban("PL " + "#" * 24, "CH " + "#" * 17, "SA " + "#" * 20, separator="-")),
    "card, in Korean": (
        "credit_card",
        within(card(*SIXTEEN, separators=("-",)), "\ubc88\ud638\ub294{}\uc785\ub2c8\ub2e4"),
    ),
    "phone, in a vCard": (
        "phone",
        within(shaped("+4915#########", "+1-617-N##-####"), "TEL;TYPE=CELL:{}", "T: {} | F:"),
    ),
    "phone, no prefix": ("phone", within(shaped("98### #####", "6## ## ## ##", "3## ### ####"), "ring Bo on {}")),
    "email, in a header": ("email", within(shaped("bo.***@example.co.uk"), 'From: "Li, Bo" <{}>', "[Bo](mailto:{})")),
    "key, plain prefix": ("credential", shaped("key-" + "~" * 32, "SK" + "~" * 32)),
    "password, after -p": ("credential", within(PASSWORD, "mysql -u root -p{}")),
    "key, in a header": (
        "credential",
        within(shaped("*" * 32), "X-Api-Key: {}", "PRIVATE-TOKEN: {}", "Cookie: sid={}"),
    ),
    "key, in settings": ("credential", within(shaped("*" * 40), "aws_secret_access_key = {}", "export MAPS_KEY={}")),
    "phone-like sum": ("", shaped("N## + N### = N###", "N##-N##", "+N#.#% (N###)", "N##/N##/N###")),
    "coordinates": ("", shaped("+4#.######,-07#.######", "5#.####### 1#.#######")),
    "amount": ("", shaped("N ### ### ###,## EUR", "+N,###,###.##", "N.###.###.###", "+N# ### ###")),
    "ISBN or barcode": ("", shaped("978-#-###-#####-#", "400##########", "00###########N")),
    "device id": ("", shaped("~~:~~:~~:~~:~~:~~", "35#############", "8944###############")),
    "DOI or arXiv id": ("", shaped("10.1007/s#####-0##-#####-#", "arXiv:2#0N.#####v2", "10.1145/#######.#######")),
    "cloud resource": (
        "",
        shaped("arn:aws:iam::############:role/app", "i-0" + "~" * 16, "projects/N###########/zones"),
    ),
    "row of numbers": ("", lambda rng: " ".join(str(rng.randrange(10 ** rng.randint(1, 5))) for _ in range(8))),
    "unlabelled id": ("", shaped("N" + "#" * 9, "N" + "#" * 11, "N" + "#" * 15)),
    "Base64": ("", lambda rng: base64.b64encode(rng.randbytes(120)).decode()),
    "code": (
        "",
        shaped("token = lexer.peek(#)", "if password == other#:", "secret: Optional[str] = None", "key=row[#]"),
    ),
}

FRAMES = (
    "{}",
    "Here it is: {}. Thanks!",
    "17,Bo Li,{},12.50",
    "2026-01-05 10:31:07 INFO got {} in 31ms",
    "请看{}谢谢",
    "| 3 | {} |",
)


def samples(seed: int, each: int) -> Iterator[Sample]:
    for kind, (rule, make) in (KNOWN | HELD_OUT).items():
        rng = Random(f"{seed} {kind}")
        for _ in range(each):
            made = make(rng)
            value = made.split("\0")[1] if "\0" in made else made
            yield Sample(kind, rule, kind in HELD_OUT, rng.choice(FRAMES).format(made.replace("\0", "")), value)


def is_wrong(sample: Sample, shown: str) -> bool:
    """A miss leaves any five characters in a row of the value. A false alarm changes anything."""
    if not sample.rule:
        return shown != sample.text
    around = sample.text.replace(sample.value, "\0")
    pieces = (sample.value[i : i + 5] for i in range(len(sample.value) - 4))
    return any(piece in shown and piece not in around and piece not in MARKERS for piece in pieces)


MARKERS = " ".join(f"[REDACTED:{rule}]" for rule, _ in KNOWN.values())
