"""Synthetic files in the layouts that gradebooks, surveys and databases export."""

import pandas as pd
import pytest

from edutree import InputError

# The lines above the students, a student's line, and the lines below. The column `Quiz` has {m}.
LAYOUTS = {
    "Canvas": (
        "Student,ID,SIS User ID,SIS Login ID,Section,Quiz,Final Score\n,,,,,Manual Posting,\n"
        "    Points Possible,,,,,10.00,(read only)",
        '"{last}, {first}",10{n},S{n},u{n},A,{m},6{m}.25',
        '"Student, Test",999,,8f14e45fceea167a,A,,',
    ),
    "Canvas with its columns moved": (
        "Quiz,Section,ID,Login,Student\n10,,,,Points Possible",
        '{m},A,10{n},u{n},"{last}, {first}"',
        ',A,999,u,"Student, Test"',
    ),
    "Canvas in German": (
        "Student;ID;SIS User ID;SIS Login ID;Section;Quiz;Final Score\n"
        "    Mögliche Punkte;;;;;10,00;(schreibgeschützt)",
        "{last}, {first};10{n};S{n};u{n};A;{m},00;6{m},25",
        "Testkursteilnehmer;999;;8f14e45fceea167a;A;;",
    ),
    "Moodle's quiz report": (
        "Last name,First name,Email address,State,Started on,Time taken,Quiz",
        "{last},{first},{first}@example.org,Finished,3 March 2025  9:05 AM,{m} mins 3 secs,{m}.00",
        "Group average,,,,,,4.12\nOverall average,,,,,,4.50",
    ),
    "Moodle in French": (
        "Nom,Prénom,Adresse de courriel,État,Quiz",
        '{last},{first},{first}@example.org,Terminé,"{m},00"',
        'Moyenne globale,,,,"4,12"',
    ),
    "Blackboard": (
        "Last Name\tFirst Name\tUsername\tStudent ID\tQuiz",
        '"{last}"\t"{first}"\t"u{n}"\t"0012{n}"\t"{m}.00"',
        "Hill_PreviewUser\tPat\tphill_previewuser\t\t",
    ),
    "Brightspace": (
        "OrgDefinedId,Last Name,First Name,Quiz,End-of-Line Indicator",
        "#0012{n},{last},{first},{m},#",
        "#Demo.Student,Student,ZZDemo,,#",
    ),
    "Google Classroom": (
        'Last Name,First Name,Email Address,Overall,Quiz\nDate,,,,"Mar 3, 2025"\nPoints,,,,10',
        "{last},{first},{first}@example.org,7{m}%,{m}",
        "",
    ),
    "Google Forms": (
        "Timestamp,Username,Quiz",
        "2025/03/01 9:05:1{m} PM GMT+1,{first}@example.org,{m}.00 / 10",
        "",
    ),
    "Gradescope's rubric": (
        "Submission ID,Name,Email,Quiz,Correct,Grader",
        "12345{n},{first} {last},{first}@example.org,{m}.0,true,TA",
        "\nPoint Values,,,,1.0\nRubric Type,negative",
    ),
    "Qualtrics": (
        "StartDate,Status,ResponseId,DistributionChannel,Quiz\n"
        'Start Date,Response Type,Response ID,Distribution Channel,"How many\nhours?"\n'
        + ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(5))
        + "\n2025-03-01 08:00:00,1,R_1x,preview,3",
        "2025-03-01 09:00:0{m},0,R_{n}{first},anonymous,{m}",
        "",
    ),
    "SurveyMonkey": (
        "Respondent ID,Quiz,Clubs,,\n,,Chess,Choir,Art",
        "1180000{n},{m},Chess,Choir,",
        "",
    ),
    "a database's console": ("id,name,Quiz\n--,----,----", "10{n},{first},{m}", "\n(24 rows)"),
}


@pytest.mark.parametrize("count", [3, 24])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_students_are_read(read, layout, count):
    above, line, below = LAYOUTS[layout]
    marks = [7 * n % 10 for n in range(count)]
    rows = [
        line.format(n=n, m=m, first=chr(65 + n) + "nn", last=chr(90 - n) + "ee")
        for n, m in enumerate(marks)
    ]
    frame = read("\n".join([above, *rows, below]))
    assert frame["Quiz"].tolist() == marks
    assert frame.attrs["notes"]


def test_rows_that_stop_at_a_status_are_padded(read):
    text = "Name,SID,Status,Score,Lateness\nAnn,1,Graded,5,00:00:00\nBo,2,Graded,6,26:00:00\nCy,3,"
    frame = read(text + "Missing")
    assert frame["Lateness"].tolist() == [pd.Timedelta(0), pd.Timedelta(hours=26), pd.NaT]
    assert "1 row that stopped at 'Missing'" in frame.attrs["notes"][0]
    with pytest.raises(InputError, match="line 4 has 3 fields"):
        read(text + "Grad")


def test_repeated_names_are_numbered_until_one_is_asked_for(read):
    text = "id,Comment,mark,Comment\na,ok,1,late\nb,,2,\n"
    assert list(read(text, types={"Comment_2": "text"})) == ["id", "Comment_1", "mark", "Comment_2"]
    with pytest.raises(InputError, match="'Comment' is repeated, in columns 2 and 4"):
        read(text, types={"Comment": "text"})


def test_next_terms_number_for_a_piece_of_work_is_matched(read):
    frame = read("id,Quiz (771)\na,7\nb,EX\n", types={"Quiz (501)": "number"}, other_columns="text")
    assert frame["Quiz (501)"][0] == 7
    assert "'Quiz (771)' to be 'Quiz (501)'" in frame.attrs["notes"][0]


def test_an_address_may_span_lines(read):
    frame = read('id,address,mark\n1,"Flat 2, Mill Road\nYork, North",5\n2,"a\nb",6\n')
    assert frame["mark"].tolist() == [5, 6]


def test_one_note_serves_all_the_columns_it_is_about(read):
    notes = read("id,a,b\nx,5%,6%\ny,7%,8%\n").attrs["notes"]
    assert notes == ["Each of 'a' and 'b' was read as numbers without their '%'."]
