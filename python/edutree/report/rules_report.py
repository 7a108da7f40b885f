"""The report of `edutree rules`."""

import pandas as pd

from edutree.description.rulebook import Rulebook
from edutree.report.parts import Block, Bullets, Picture, Section, Table, render
from edutree.report.traits_table import audit_table, traits_block
from edutree.wording import counted, listed

_SHARE = "{:.0%}"
_MOST_DROPPED_SHOWN = 20
# With this share of the tree's information gain, one column leaves little for the others to show.
_DOMINANT = 0.75


def rules_report(book: Rulebook, source: str = "") -> str:
    """The HTML page. It names no student, and gives no figure for a group of fewer than ten."""
    doubts = Bullets(cautions(book), "Where not to trust them", warning=True)
    notes = [finding.text for finding in book.findings if not finding.warning]
    sections = [
        Section("In short", [*summary(book), doubts]),
        Section("The rules", _rules(book)),
        Section("Who meets each rule", _audit(book)),
        Section("The tree", _tree(book)),
        Section("What goes together", _associations(book)),
        Section("Columns that repeat others", _reduction(book)),
        Section("The data", [Bullets(notes)] if notes else []),
    ]
    subtitle = " · ".join(filter(None, [source, counted(book.n_students, "student")]))
    return render(f"Rules for {book.target.name}", subtitle, sections)


def summary(book: Rulebook) -> list[str]:
    """The opening sentences."""
    name, rules = book.target.name, book.rules
    cohort = "" if book.latest_cohort is None else f" of {book.latest_cohort}"
    checked = f"the {book.n_held_out:,} students{cohort} who were held out"
    if rules.empty:
        return [
            f"No rule for {name} was found that could be checked on {checked}. Either the columns "
            "say little about it, or the students are too few."
        ]
    covered = book.n_covered / book.n_students
    share = "all" if covered == 1 else f"{min(covered, 0.99):.0%}"
    best = rules.loc[(rules["low"] - rules["base_rate"]).idxmax()]
    return [
        f"{counted(len(rules), 'rule')} for {name} cover{'s' * (len(rules) == 1)} {share} of the "
        f"students. The tree behind them is right for {book.accuracy:.0%} of {checked} to check "
        f"it; always guessing the commonest outcome is right for {book.baseline:.0%}.",
        f"The clearest: of held-out students with {best['conditions'].replace(' AND ', ' and ')}, "
        f"{best['confidence']:.0%} had {name} “{best['outcome']}”, against "
        f"{best['base_rate']:.0%} of all.",
    ]


def cautions(book: Rulebook) -> list[str]:
    """What a reader must not take from the rules."""
    lines = [finding.text for finding in book.findings if finding.warning]
    if weak := (book.rules.index[book.rules["low"] <= book.rules["base_rate"]] + 1).tolist():
        lines.append(
            f"Rule{'s' * (len(weak) > 1)} {listed(weak, quoted=False)} did no better on the "
            "held-out students than chance could explain."
        )
    importances = book.tree.feature_importances_
    if importances.max() >= _DOMINANT and len(importances) > 1:
        leader = book.columns[book.tree.feature_names_in_[importances.argmax()]]
        lines.append(
            f"The rules rest mostly on {leader!r}, which hides other columns. To see what else "
            "matters, or if it is known too late to act on, leave it out with `drop=`."
        )
    if book.tree.class_weight is not None and len(book.rules):
        lines.append(
            "The rarer outcomes were given extra weight so that they get rules too. Such a rule "
            "can be right for less than half of its students, and still mark a much raised chance."
        )
    return [
        *lines,
        "A rule says what went together in these records, not what caused it. It describes a "
        "group, and is no verdict on one student.",
    ]


def _rules(book: Rulebook) -> list[Block]:
    rules = book.rules
    if rules.empty:
        return []
    table = pd.DataFrame(
        {
            "": (rules.index + 1).astype(str),
            "If": rules["conditions"].str.replace(" AND ", "\nand "),
            f"Then {book.target.name} is": rules["outcome"].astype(str),
            "Students": rules["students"],
            "Right for": rules["confidence"],
            "Likely range": rules["low"].map(_SHARE.format)
            + "–"
            + rules["high"].map(_SHARE.format),
            "Base rate": rules["base_rate"],
        }
    )
    caption = (
        "“Students” counts all with a known outcome who meet the rule. matches.csv names them, "
        "and those whose outcome is still open; no row meets two. “Right for” is the "
        "confidence: the share with that outcome among those of them who were held out, and so "
        "played no part in finding the rule. Its range is a 95% interval. The base rate is that "
        "share among all held-out students."
    )
    formats = dict.fromkeys(["Right for", "Likely range", "Base rate"], _SHARE)
    return [Table(table, caption=caption, formats=formats)]


def _audit(book: Rulebook) -> list[Block]:
    caption = (
        "No rule uses these columns. Where those who meet a rule differ from all students, acting "
        "on it falls unevenly on them."
    )
    return traits_block(audit_table(book.audit, "Rule"), "", caption)


def _tree(book: Rulebook) -> list[Block]:
    if book.tree.n_leaves_ == 1:
        return []
    caption = (
        "Start at the top and follow the lines that fit a student. Each rule is one path to a "
        "coloured dot. These figures are for the students that the tree learnt from, so they tend "
        "to flatter it."
    )
    if book.n_rows > book.n_students:
        caption += " Its counts are of rows, of which a student may have several."
    figure = book.tree.plot(classes=book.target.classes)
    return [Picture(figure, "How the students divide", caption)]


def _associations(book: Rulebook) -> list[Block]:
    if book.associations.empty:
        return ["No value of one column goes strongly with a value of another."]
    headings = ["Students with", "tend to have", "Students", "Right for", "Base rate"]
    caption = (
        f"The strongest links between the columns other than {book.target.name}, checked on the "
        "held-out students like the rules. Numbers are compared in thirds."
    )
    formats = dict.fromkeys(headings[3:], _SHARE)
    return [Table(book.associations.set_axis(headings, axis=1), caption=caption, formats=formats)]


def _reduction(book: Rulebook) -> list[Block]:
    reducer = book.reducer
    if not reducer.dropped_:
        return [
            f"None: the tree could choose from all {counted(reducer.n_features_in_, 'column')}."
        ]
    examples = reducer.rules_.groupby("column")["rule"].first()
    rows = [
        (name, listed(sources, quoted=False), reducer.coverage_[name], examples[name])
        for name, sources in reducer.dropped_.items()
    ]
    table = pd.DataFrame(rows, columns=["Left out", "Follows from", "Right for", "For example"])
    return [
        f"{len(rows):,} of the {reducer.n_features_in_:,} columns can mostly be told from others, "
        "so the tree did without. A column that is missing from the rules may still matter.",
        Table(table.head(_MOST_DROPPED_SHOWN), formats={"Right for": _SHARE}),
    ]
