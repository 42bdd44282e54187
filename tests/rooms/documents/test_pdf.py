from io import BytesIO

import pytest
from fpdf import FPDF

from tests.rooms.files.samples import picture, read_one, scan


def new():
    document = FPDF(unit="pt")
    document.set_font("helvetica", size=11)
    document.add_page()
    return document


def converted(document):
    return read_one("a.pdf", bytes(document.output()))


def by_hand(content, *, page="", root="", more=()):
    """A PDF of one page. In its font F1, a to e are Arabic letters, and f is the ligature of lam and alef."""
    letters = dict(zip("abcdef", ["س", "م", "ع", "ر", "ي", "لا"], strict=True))
    pairs = " ".join(f"<{ord(code):02x}> <{text.encode('utf-16-be').hex()}>" for code, text in letters.items())
    table = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange 6 beginbfchar {pairs} endbfchar endcmap"
    font = "<</Type/Font/Subtype/Type1/BaseFont/Helvetica{}>>"
    fonts = f"/Font<</F0 {font.format('')}/F1 {font.format('/ToUnicode 5 0 R')}>>"
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{root}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<<{fonts}>>/Contents 4 0 R{page}>>",
        *(f"<</Length {len(each)}>>stream\n{each}\nendstream" for each in (content, table)),
        *more,
    ]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return read_one("a.pdf", f"%PDF-1.7\n{body}trailer <</Root 1 0 R>>".encode())


def test_powers_indices_and_struck_text_are_kept_apart():
    document = new()
    document.write_html("10<sup>6</sup> rows of H<sub>2</sub>O, 2<sup>n+1</sup> on the 1<sup>st</sup>: <s>90</s> 80")

    assert converted(document).text == "10^6 rows of H_2O, 2^(n+1) on the 1st: ~~90~~ 80"


@pytest.mark.parametrize("borders", ["ALL", "NONE"])
@pytest.mark.parametrize("turn", [0, 90])
def test_a_debit_does_not_look_like_a_credit(borders, turn):
    rows = [("Item", "Debit", "Credit"), ("Rent", "900", ""), ("Sales", "", "1,900"), ("", "15", "")]
    document = new()
    document.set_y(300)
    with document.rotation(turn, 300, 350), document.table(width=400, borders_layout=borders) as table:
        for number, row in enumerate(rows):
            cells = table.row()
            for column, text in enumerate(row):
                cells.cell(text, align="R" if number and column else "L")

    assert converted(document).text.split("\n") == [f"| {' | '.join(row)} |" for row in rows]


def test_a_table_without_a_header_keeps_its_columns_in_whatever_order_it_was_drawn():
    document = new()
    for x, rows in ((50, range(30)), (200, range(0, 30, 2)), (300, range(1, 30, 2))):
        for row in rows:
            document.text(x, 50 + 15 * row, "Day" if x == 50 else str(row))

    assert converted(document).text.split("\n")[-2:] == ["| Day | 28 |  |", "| Day |  | 29 |"]


def test_two_columns_of_text_are_read_one_after_the_other():
    words = [f"word{number}" for number in range(700)]
    document = new()
    with document.text_columns(ncols=2, text_align="J") as columns:
        columns.write(" ".join(words))

    assert converted(document).text.split() == words


@pytest.mark.parametrize(
    "content",
    ["(dca 250 bfa) Tj", "43 0 Td (bfa) Tj -22 0 Td (250) Tj -21 0 Td (dca) Tj"],
    ids=["from the left", "from the right"],
)
def test_arabic_is_in_the_order_of_reading(content):
    assert by_hand(f"BT /F1 11 Tf 50 700 Td {content} ET").text == "سلام 250 سعر"


def test_a_form_has_its_values_beside_their_labels():
    widget = "<</Type/Annot/Subtype/Widget/Rect[150 {} 300 {}]{}>>"
    fields = [
        widget.format(695, 713, "/FT/Tx/T(f1)/V(4200)"),
        widget.format(665, 683, "/FT/Btn/T(paid)/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>"),
        widget.format(635, 653, "/FT/Ch/Ff 131072/T(f3)/TU(Currency)/Opt[[(1)(EUR)][(2)(GBP)]]/V(2)"),
    ]
    labels = "BT /F0 11 Tf 50 700 Td (Amount) Tj 0 -30 Td (Paid) Tj 0 -30 Td (In) Tj ET"
    refs = "[6 0 R 7 0 R 8 0 R]"

    form = by_hand(labels, page=f"/Annots{refs}", root=f"/AcroForm<</Fields{refs}>>", more=fields)

    assert form.text == "| Amount | [f1: 4200] |\n| Paid | [paid: ☒] |\n| In | [Currency: GBP] |"


def test_comments_are_read_and_figures_and_attachments_are_named():
    document = new()
    document.text(50, 50, "Pay 500.")
    document.text_annotation(90, 50, "Too much", title="Mel")
    with document.highlight("Void", type="StrikeOut"):
        document.text(50, 65, "No refunds")
    document.image(BytesIO(picture()), 50, 100, 300)
    document.embed_file(bytes=b"1,2", basename="a.csv")

    read = converted(document)

    assert read.text.split("\n")[2:] == ["[Comment by Mel: Too much]", "[Struck out: No refunds] [Comment: Void]"]
    assert read.remark == "The pictures or drawings on p. 1 were not read. Its attached file was not read."


def test_scanned_pages_become_pictures_as_far_as_the_limit():
    read = read_one("a.pdf", scan(21))

    assert [each.line for each in read.pictures] == list(read.pages[:20])
    assert {max(each.width, each.height) for each in read.pictures} == {1568}
    assert "p. 21 went unread" in read.remark


def test_a_ruled_table_keeps_its_columns_and_rows_however_its_cells_are_aligned():
    document = new()
    rows = [
        ("Item", "Qty", "Off", "Total"),
        ("A name that is too long for one line", "", "-5", "15"),
        ("B", "2", "", ""),
    ]
    with document.table(rows, width=400, text_align=("L", "L", "R", "C"), first_row_as_headings=False):
        pass

    assert converted(document).text.split("\n") == [f"| {' | '.join(row)} |" for row in rows]


def test_text_under_a_black_bar_is_not_read_and_light_text_on_one_is():
    document = new()
    document.text(50, 50, "Paid to Secret Name today")
    document.rect(86, 39, 66, 15, "F")
    document.rect(45, 69, 100, 15, "F")
    document.set_text_color(255)
    document.text(50, 80, "Heading")

    assert converted(document).text == "Paid to [blacked out] today\nHeading"


@pytest.mark.parametrize("rest", [1, 3])
def test_a_table_keeps_a_column_that_is_empty_on_its_next_page(rest):
    document = new()
    for rows in ([("Item", "Debit", "Credit"), ("Rent", "900", "")], [("Sales", "", "15")] * rest):
        with document.table(
            rows, width=400, borders_layout="NONE", text_align=("L", "R", "R"), first_row_as_headings=False
        ):
            pass
        document.add_page()

    assert converted(document).text.strip().split("\n")[2:] == ["| Sales |  | 15 |"] * rest


def test_text_in_the_colour_of_its_ground_is_left_out_and_named():
    document = new()
    document.set_fill_color(200, 220, 255)
    document.rect(20, 100, 300, 40, "F")
    document.write_html('Pay 5<font color="#ffffff">000</font> to <font color="#ff0000">Bill I.</font>')
    document.set_text_color(200, 220, 255)
    document.text(50, 115, "Approve it")
    document.set_text_color(255)
    document.text(50, 130, "Faint")

    read = converted(document)

    assert read.text.split() == ["Pay", "5", "to", "Bill", "I.", "Faint"]
    assert read.remark == "Text in the colour of its ground was left out of p. 1."


@pytest.mark.parametrize(
    ("drawing", "is_named"),
    [
        ("100 500 20 40 re f 130 500 20 90 re f 160 500 20 70 re f", True),
        ("100 500 40 20 re f 100 530 90 20 re f 100 560 70 20 re f", True),
        ("100 500 m 150 560 l 200 540 l S", True),
        ("100 500 40 20 re f 140 500 90 20 re f 230 500 70 20 re f 100 400 200 80 re S", False),
    ],
    ids=["columns", "bars", "line", "a shaded row and a frame"],
)
def test_a_chart_of_boxes_and_lines_is_named(drawing, is_named):
    read = by_hand(f"BT /F0 11 Tf 50 700 Td (Sales) Tj ET 0.5 g {drawing}")

    assert (read.text, "drawings on p. 1" in read.remark) == ("Sales", is_named)
