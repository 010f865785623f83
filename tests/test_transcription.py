"""The transcribed numbers against the papers' own text, where that lies beside the checkout."""

import re
from collections import Counter

import pytest
from conftest import ROOT

from covidlib.papers import paper_names
from covidlib.report.verdicts import reported

TEXTS = ROOT.parent / "shared" / "papers"
NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?(?![\w%]|\.\d)")
# Tables in which each model has one line, which starts with its name, less any selector's.
BY_LINE = {"ozcan2021": [3, 4], "narin2021": [4, 5, 7, 8, 9, 10]}


def lines_of(paper, source):
    """A table's rows, the paragraph that quotes a figure, or else all the prose."""
    if not (TEXTS / f"{paper}.txt").exists():
        pytest.skip("needs the papers' texts, which we may not redistribute")
    lines = (TEXTS / f"{paper}.txt").read_text(encoding="utf-8").replace("\xa0", " ").splitlines()
    if not source.startswith("Table"):
        return [line for line in lines if source == "Text" or f"{source}A" in line]
    captions = [n for n, line in enumerate(lines) if re.fullmatch(r"(?i)table \d+\.?", line)]
    (start,) = (n for n in captions if lines[n].rstrip(".").lower() == source.lower())
    end = min(n for n in [*captions, len(lines)] if n > start)
    return [line for line in lines[start:end] if "\t" in line]


@pytest.mark.parametrize("paper", paper_names())
def test_every_number_stands_in_its_table_as_often_as_we_have_it(paper):
    for source, rows in reported(paper).query("unit != 'text'").groupby("table"):
        text = " ".join(lines_of(paper, source)).replace("%", " ")
        ours = Counter(NUMBER.findall(" ".join(rows["printed"])))
        assert not ours - Counter(NUMBER.findall(text)), source


@pytest.mark.parametrize("paper", paper_names())
def test_no_decimal_number_of_a_table_is_left_out(paper):
    for source, rows in reported(paper).query("table.str.startswith('Table')").groupby("table"):
        cells = (line.partition("\t")[2] for line in lines_of(paper, source))
        theirs = Counter(n for n in NUMBER.findall(" ".join(cells)) if "." in n)
        assert not theirs - Counter(rows["printed"]), source


@pytest.mark.parametrize("paper", BY_LINE)
def test_numbers_belong_to_their_model_and_column(paper):
    columns = {
        "ozcan2021": "accuracy balanced_accuracy macro_specificity macro_precision macro_f1",
        "narin2021": "sensitivity precision specificity accuracy f1 choice",
    }[paper].split()
    for source in (f"Table {n}" for n in BY_LINE[paper]):
        theirs = {line.split("\t")[0]: line.split("\t")[1:] for line in lines_of(paper, source)}
        for row in reported(paper).query("table == @source and unit != 'text'").itertuples():
            assert theirs[row.model.split("+")[0]][columns.index(row.metric)] == row.printed
