"""The report of `edutree profile`."""

import pandas as pd

from edutree.checks.privacy import SMALLEST_GROUP
from edutree.description.profile import DISTINCT, LOOSE, Profile
from edutree.description.traits import in_words, strongest
from edutree.plots.groups import contrast_grid, group_map
from edutree.report.parts import Block, Bullets, Picture, Section, Table, render
from edutree.report.traits_table import audit_table, traits_block, traits_table
from edutree.wording import counted, listed

_GROUPS_ACROSS, _TRAITS_IN_GRID, _TRAITS_IN_TABLE = 8, 16, 80


def profile_report(profile: Profile, source: str = "") -> str:
    """The HTML page. It names no student, and gives no figure for a group of fewer than ten."""
    size = counted(profile.n_students, "student")
    doubts = Bullets(cautions(profile), "How far to trust it", warning=True)
    overview = Table(groups_table(profile), formats={"Share": "{:.0%}"})
    sections = [
        Section("In short", [*summary(profile), overview, *_outcomes(profile), doubts]),
        Section("The groups side by side", [*_grid(profile), *_map(profile)]),
        Section("Each group", _each_group(profile)),
        Section("Students who fit no group", _outliers(profile)),
        Section("Who is in each group", _audit(profile)),
        Section("The data", _data(profile)),
    ]
    return render("Groups of students", " · ".join(filter(None, [source, size])), sections)


def summary(profile: Profile) -> list[str]:
    """The opening sentences."""
    groups = counted(profile.model.n_clusters_, "group")
    chosen = ", the number that sets them apart best" if profile.model.n_clusters == "auto" else ""
    lines = [f"The {profile.n_students:,} students are sorted into {groups} by likeness{chosen}."]
    if len(profile.students) > profile.n_students:
        lines[0] += (
            f" They have {len(profile.students):,} rows, and count in each group that holds one."
        )
    if hidden := profile.model.n_clusters_ - len(profile.groups):
        lines[0] += (
            f" {counted(hidden, 'group')} of fewer than {SMALLEST_GROUP} cannot be described here."
        )
    return [*lines, _outlier_sentence(profile)]


def cautions(profile: Profile) -> list[str]:
    """How distinct the groups are, and what they are not."""
    score = profile.map.silhouette
    if score >= DISTINCT:
        fit = "The groups are distinct: most students clearly belong to one"
    elif score >= LOOSE:
        fit = "The groups overlap: students near a border could as well be in the next one"
    else:
        fit = (
            "The students form one broad crowd, and the groups are a handy way to divide it, not "
            "natural types"
        )
    return [
        *(
            [f"{fit} (silhouette {score:.2f}, where 1 is fully apart)."]
            * (profile.model.n_clusters_ > 1)
        ),
        "Every column counts about the same, whether or not it matters for learning. Naming the "
        "few that do (`columns=`) usually gives clearer groups.",
        "A description is a group's average, and says little about any one student in it.",
        *(finding.text for finding in profile.findings if finding.warning),
    ]


def groups_table(profile: Profile) -> pd.DataFrame:
    """Each group's size and description."""
    headings = ["Group", "Students", "Share", "Compared with all students"]
    return profile.groups.set_axis(headings, axis=1).astype({"Group": str})


def outcomes_table(profile: Profile) -> pd.DataFrame:
    """The target's average, or the share with each of its classes, in each group."""
    return traits_table(profile.outcomes, "Outcome", "Group")


def _outcomes(profile: Profile) -> list[Block]:
    caption = "The outcome had no part in making the groups."
    return traits_block(outcomes_table(profile), "How each group did", caption)


def _audit(profile: Profile) -> list[Block]:
    caption = (
        "These columns had no part in making the groups. Where a group's make-up differs from that "
        "of all students, whatever is done for that group falls unevenly on them."
    )
    return traits_block(audit_table(profile.audit, "Group"), "", caption)


def _outlier_sentence(profile: Profile) -> str:
    n = profile.n_outliers
    if not n:
        return "No student is far from every group."
    how_many = f"{n:,} students ({n / profile.n_students:.1%})"
    who = how_many if n >= SMALLEST_GROUP else f"Fewer than {SMALLEST_GROUP} students"
    return f"{who} are far from every group; outliers.csv says who they are and why."


def _side_by_side(profile: Profile, names: list[str], figure: str) -> pd.DataFrame:
    """One figure of these traits (down) for the largest groups (across)."""
    traits = profile.traits.drop_duplicates(["trait", "group"])
    grid = traits.pivot(index="trait", columns="group", values=figure)
    return grid.reindex(index=names, columns=profile.groups["group"][:_GROUPS_ACROSS])


def _levels(profile: Profile, names: list[str]) -> pd.DataFrame:
    levels = _side_by_side(profile, names, "level").rename(columns="Group {}".format)
    overall = profile.traits.groupby("trait")["overall"].first()
    return levels.assign(All=overall).astype(object).fillna("–")


def _grid(profile: Profile) -> list[Block]:
    tops = [
        strongest(part, _TRAITS_IN_GRID).reset_index()
        for _, part in profile.traits.groupby("group")
    ]
    if not any(map(len, tops)):
        return []
    # Each group's first trait, then each one's second, and so on.
    ranked = pd.concat(tops).sort_index(kind="stable").drop_duplicates("column")[:_TRAITS_IN_GRID]
    names = ranked.sort_values("group", kind="stable")["trait"].tolist()
    levels = _levels(profile, names)
    effects = _side_by_side(profile, names, "effect").assign(All=0.0).fillna(0)
    figure = contrast_grid(names, levels.columns.tolist(), effects.to_numpy(), levels.to_numpy())
    caption = (
        "Averages, or the share of students with a value. Blue is above the figure for all "
        "students and orange below it; the deeper the colour, the larger the difference. “Under” "
        f"and “over” stand in where a share would single out fewer than {SMALLEST_GROUP} students."
    )
    return [Picture(figure, "What sets them apart", caption)]


def _map(profile: Profile) -> list[Block]:
    plane = profile.map
    shown = pd.Series(plane.groups).isin(profile.groups["group"]).to_numpy()
    if not (shown & ~plane.is_outlier).any():
        return []
    crosses = plane.is_outlier & (profile.n_outliers >= SMALLEST_GROUP)
    shown = shown & (crosses | ~plane.is_outlier)
    figure = group_map(plane.places[shown], plane.groups[shown], crosses[shown], plane.axes)
    dot = "student" if len(profile.students) == profile.n_students else "row of the table"
    is_sample = len(plane.places) < len(profile.students)
    caption = (
        f"A dot is a {dot}{f', from a sample of {len(plane.places):,}' * is_sample}; similar "
        f"students lie close together. A flat picture shows {plane.explained:.0%} of how the "
        "students differ, so groups that overlap here may still differ in other columns."
    )
    return [Picture(figure, "A map of the students", caption)]


def _each_group(profile: Profile) -> list[Block]:
    blocks: list[Block] = []
    for group in profile.groups.itertuples():
        traits = strongest(profile.traits[profile.traits["group"] == group.group], 6, "family")
        table = pd.DataFrame(
            [(in_words(trait), trait.level, trait.overall) for trait in traits.itertuples()],
            columns=["What stands out", "This group", "All"],
        )
        title = f"Group {group.group}: {group.students:,} students ({group.share:.0%})"
        if len(table):
            blocks.append(Table(table, title, formats={"This group": "{}", "All": "{}"}, half=True))
    return blocks


def _outliers(profile: Profile) -> list[Block]:
    if profile.outliers.empty:
        return []
    blocks: list[Block] = [
        f"{_outlier_sentence(profile)} Each is still counted in the nearest group. Unusual is not "
        "the same as at risk: it can be a top student, a hard year or a slip in the records, so "
        "check the values first."
    ]
    counts = profile.outlier_columns[profile.outlier_columns >= SMALLEST_GROUP].head(8)
    if len(counts):
        table = pd.DataFrame({"Column": counts.index, "Outliers for whom it is a reason": counts})
        blocks.append(Table(table, "Where they stand out"))
    return blocks


def _data(profile: Profile) -> list[Block]:
    names = list(profile.model.feature_names_in_)
    blocks: list[Block] = [
        f"Students were compared by {listed(names, 60, quoted=False)}. A number is measured in its "
        "standard deviations, and a different category counts as one of them. A missing number "
        "counts as the average.",
        Bullets([finding.text for finding in profile.findings if not finding.warning], "Notes"),
    ]
    if len(profile.traits):
        spread = (
            profile.traits["effect"].abs().groupby(profile.traits["column"], sort=False).idxmax()
        )
        traits = profile.traits.loc[spread, "trait"].tolist()[:_TRAITS_IN_TABLE]
        levels = _levels(profile, traits)
        table = levels.rename_axis(index="Column", columns=None).reset_index()
        caption = "Averages; for a category, the value in which the groups differ most."
        blocks.append(
            Table(table, "Column by column", caption, dict.fromkeys(levels.columns, "{}"))
        )
    return blocks
