"""Any text as LaTeX that prints it, in ASCII and with no package or font encoding."""

import re
import unicodedata

TEXT = {
    **{letter: "\\" + letter for letter in "#%&_"},
    # A bracket or a star that starts a row would be read as an option of the `\\` before it.
    **{letter: "{" + letter + "}" for letter in "[]*"},
    **{"$": r"$\$$", "\\": r"$\backslash$", "{": r"$\{$", "}": r"$\}$", "~": r"\~{}", "^": r"\^{}"},
    **{'"': r"\texttt{\char34}", "`": r"\`{}", "'": "{'}", "–": "{--}", "—": "{---}"},
    **{"‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "…": r"\ldots{}"},
    **{"ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}"},
    **{"Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}", "©": r"\copyright{}"},
}
MATH = {
    **{letter: letter for letter in "<>|"},
    **{"−": "-", "°": r"^\circ", "±": r"\pm", "×": r"\times", "÷": r"\div", "·": r"\cdot"},
    **{"≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "≈": r"\approx", "∞": r"\infty", "√": r"\surd"},
    **{"→": r"\rightarrow", "←": r"\leftarrow", "′": "'", "†": r"\dagger", "ℓ": r"\ell"},
    **{raised: f"^{plain}" for raised, plain in zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻", "0123456789+-", strict=True)},
    **{lowered: f"_{digit}" for digit, lowered in enumerate("₀₁₂₃₄₅₆₇₈₉")},
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].title().replace("Lamda", "Lambda")
        for letter in "ΓΔΘΛΞΠΣΥΦΨΩ"
    },
    **{"ς": r"\varsigma", "ο": "o"},
}
TEXT |= dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327",
        "`'^~=u.\"rHvdc",
        strict=True,
    )
)


def escaped(text: str) -> str:
    """A character that LaTeX's own fonts lack is printed as its code point, such as U+6CE2."""
    letters = unicodedata.normalize("NFC", " ".join(text.split()))
    # Two hyphens in a row would become a dash.
    parts = re.split(r"(?<=-)(?=-)", letters)
    return "{}".join("".join(map(_letter, part)) for part in parts)


def _letter(letter: str) -> str:
    if letter in TEXT:
        return TEXT[letter]
    if letter in MATH:
        return f"${{{MATH[letter]}}}$"
    if letter.isascii() and letter.isprintable():
        return letter
    base, *marks = list(unicodedata.normalize("NFKD", letter))
    if not any(map(unicodedata.combining, marks)) and base != letter:
        return "".join(map(_letter, (base, *marks)))
    if base.isascii() and base.isalpha() and set(marks) <= ACCENTS.keys():
        for mark in marks:
            base = f"\\{ACCENTS[mark]}{{{base}}}"
        return base
    return f"{{[}}U+{ord(letter):04X}{{]}}"
