from datetime import date
from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import RGBColor
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.chart import BarChart
from openpyxl.comments import Comment
from openpyxl.styles import Color, Font, PatternFill
from openpyxl.worksheet.table import Table

from tests.rooms.files.samples import picture, read, read_one, zipped

UP, DOWN = (f'<w:vertAlign w:val="{name}script"/>' for name in ("super", "sub"))


def saved(document):
    document.save(data := BytesIO())
    return data.getvalue()


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(code, shown, data=""):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{name}">' for name in ("begin", "separate", "end"))
    close = "</w:fldChar></w:r>"
    return f"{begin}{data}{close}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{close}{shown}{end}{close}"


PARAGRAPHS = {
    "10^6, 10^-12 and 2^(n+1)": run("10") + run("6", UP) + run(", 10") + run("-1", UP) + run("2", UP) + run(" and 2")
    + run("n+1", UP),
    "H_2O on the 1st": run("H") + run("2", DOWN) + run("O on the 1") + run("st", UP),
    "10^3": run("10") + run("3", '<w:position w:val="8"/>'),
    "2^32": run("2") + run("32", '<w:rStyle w:val="Up"/>'),
    "2*3*4 a_b <T>": run("2*3*4 a_b ") + run("&lt;T&gt;", "<w:b/>"),
    "$\\frac{a}{b}$": "<m:oMath><m:f><m:num><m:r><m:t>a</m:t></m:r></m:num><m:den><m:r><m:t>b</m:t></m:r></m:den>"
    "</m:f></m:oMath>",
    "Due: 4,200": run("Due: ") + field("=SUM(ABOVE)", run("4,200")),
    "☒ Agreed": field("FORMCHECKBOX", "", "<w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData>")
    + run(" Agreed"),
    "東京です": f"<w:r><w:ruby><w:rt>{run('とうきょう')}</w:rt><w:rubyBase>{run('東京')}</w:rubyBase></w:ruby></w:r>"
    + run("です"),
    "5 μs ≤-4": run("5 ") + run("m", '<w:rFonts w:ascii="Symbol"/>') + run("s ")
    + '<w:r><w:sym w:font="Symbol" w:char="F0A3"/><w:noBreakHyphen/></w:r>' + run("4"),
    "Was ~~90~~, is 80": run("Was ") + run("90", "<w:strike/>") + run(" secret", "<w:vanish/>")
    + run(", is 80", '<w:vanish w:val="0"/>'),
    "Pay 200": run("Pay ") + f"<w:del><w:r><w:delText>100</w:delText></w:r></w:del><w:ins>{run('200')}</w:ins>",
    "In a box": '<w:r><w:pict><v:shape xmlns:v="urn:schemas-microsoft-com:vml"><v:textbox><w:txbxContent>'
    f"<w:p>{run('In a box')}</w:p></w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
}  # fmt: skip


def test_a_word_file_says_what_its_reader_sees():
    document = docx.Document()
    document.styles.add_style("Up", WD_STYLE_TYPE.CHARACTER).font.superscript = True
    for content in PARAGRAPHS.values():
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w', 'm')}>{content}</w:p>"))

    converted = read_one("a.docx", saved(document))

    assert converted.text.split("\n\n") == list(PARAGRAPHS)
    assert ("hidden text" in converted.remark, "tracked changes" in converted.remark) == (True, True)


def test_a_word_file_keeps_its_numbers_columns_comments_and_margins():
    document = docx.Document()
    document.sections[0].header.paragraphs[0].text = "Draft"
    for step in ("Back up", "Migrate"):
        document.add_paragraph(step, style="List Number")
        document.add_comment(document.add_paragraph("Check.").runs, f"Not after {step}", author="Mel")
    table = document.add_table(3, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "Rent"
    table.cell(2, 0).merge(table.cell(2, 1)).text = "In all"
    table.cell(0, 1).text, table.cell(1, 2).text, table.cell(2, 2).text = "900", "a|b", "15"
    document.add_picture(BytesIO(picture()))

    converted = read_one("stdin", saved(document))

    assert [line for line in converted.text.split("\n") if line] == [
        *("1. Back up", "Check. [Comment by Mel: Not after Back up]"),
        *("2. Migrate", "Check. [Comment by Mel: Not after Migrate]"),
        *("| Rent | 900 |  |", "| (as above) |  | a\\|b |", "| In all | (as left) | 15 |"),
        *("[picture]", "[Page header: Draft]"),
    ]
    assert (converted.kind, converted.remark) == ("docx", "Its picture was not read.")


def test_a_footnote_is_read_with_its_power():
    links = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">{}</Relationships>'
    link = '<Relationship Id="r1" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/{}" Target="{}"/>'  # noqa: E501
    mark = f'<w:r><w:rPr>{UP}</w:rPr><w:footnoteReference w:id="2"/></w:r>'
    note = f'<w:footnote w:id="2"><w:p>{run("Or 10")}{run("3", UP)}</w:p></w:footnote>'
    parts = {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": links.format(link.format("officeDocument", "word/document.xml")),
        "word/_rels/document.xml.rels": links.format(link.format("footnotes", "footnotes.xml")),
        "word/document.xml": f"<w:document {nsdecls('w')}><w:body><w:p>{run('40')}{mark}</w:p></w:body></w:document>",
        "word/footnotes.xml": f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>",
    }

    assert read_one("a.docx", zipped(parts)).text == "40[note 1]\n\n[note 1]: Or 10^3"


def test_a_workbook_shows_its_values_as_excel_does_and_names_what_is_hidden():
    book = openpyxl.Workbook()
    sheet, power = book.active, CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "6"))
    for row in ([0.15, -1234.5, date(2027, 1, 2)], ["Secret"], [power, None, "=A1*2"]):
        sheet.append(row)
    sheet["A1"].number_format, sheet["B1"].number_format = "0%", "#,##0.00;(#,##0.00)"
    sheet["A1"].comment, sheet.row_dimensions[2].hidden = Comment("Too high", "Mel"), True
    sheet.add_chart(BarChart())
    book.create_sheet("Notes")["A1"] = "Without tax"
    book.create_sheet("Pay").sheet_state, book["Pay"]["A1"] = "hidden", "Secret"

    converted = read_one("a.xlsx", saved(book))

    assert [line for line in converted.text.split("\n") if line] == [
        *("## Sheet", "| 15% | (1,234.50) | 2027-01-02 |", "| 10^6 |  | =A1*2 |"),
        *("| [Comment on A1 by Mel: Too high] |  |  |", "## Notes", "| Without tax |"),
    ]
    for named in ("hidden sheets were left out: Pay", "left out of Sheet", "without their values", "chart"):
        assert named in converted.remark


def test_slides_are_pages_with_their_notes():
    deck = pptx.Presentation()
    slides = [deck.slides.add_slide(deck.slide_layouts[5]) for _ in range(3)]
    for slide, title in zip(slides, ("Launch", "Secret", "10"), strict=True):
        slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = title, f"On {title}"
    slides[1].element.set("show", "0")
    power = slides[2].shapes.title.text_frame.paragraphs[0].add_run()
    power.text = "6"
    power.font._element.set("baseline", "30000")

    converted = read_one("a.pptx", saved(deck))

    assert converted.text == "## Launch\n\n> Speaker's notes: On Launch\n\n## 10^6\n\n> Speaker's notes: On 10"
    assert (converted.pages, converted.remark) == ((1, 4, 5), "Its hidden slides were left out: p. 2.")


STYLES = {
    "Up": 'style:text-position="super 58%"',
    "Gone": 'text:display="none"',
    "White": 'fo:color="#FFFFFF"',
    "Black": 'fo:color="#000000"',
    "Band": 'fo:color="#ffffff" fo:background-color="#000080"',
}


def open_document(kind, body):
    names = ("office", "text", "table", "style", "presentation")
    spaces = " ".join(f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in names)
    spaces += (
        ' xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0" xmlns:dc="http://purl.org/dc/elements/1.1/"'
    )
    spaces += ' xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"'
    styles = "".join(
        f'<style:style style:name="{name}" style:family="text"><style:text-properties {value}/></style:style>'
        for name, value in STYLES.items()
    )
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    return zipped({"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content})


POWER = (
    '<text:p>10<text:span text:style-name="Up">6</text:span><text:span text:style-name="Gone">7</text:span></text:p>'
)
NOTE = "<office:annotation><dc:creator>Mel</dc:creator><dc:date>2027</dc:date><text:p>No</text:p></office:annotation>"
FRAME = f"<draw:frame><draw:text-box>{POWER}</draw:text-box></draw:frame>"
ROW = f"<table:table-cell/><table:table-cell>{NOTE}{POWER}</table:table-cell></table:table-row>"
ROWS = f'<table:table-row>{ROW}<table:table-row table:visibility="collapse">{ROW}'


@pytest.mark.parametrize(
    ("name", "kind", "body", "text"),
    [
        ("a.odt", "text", f"{POWER}<text:p>In 20{NOTE}27</text:p>", "10^6\n\nIn 20 [Comment by Mel: No] 27"),
        ("a.ods", "spreadsheet", f"<table:table>{ROWS}</table:table>", "|  | 10^6<br>[Comment by Mel: No] |"),
        (
            "a.odp",
            "presentation",
            f"<draw:page>{FRAME}<presentation:notes>{FRAME}</presentation:notes></draw:page>",
            "10^6\n\n> Speaker's notes: 10^6",
        ),
    ],
    ids=["odt", "ods", "odp"],
)
def test_open_document_is_read_by_the_same_rules(name, kind, body, text):
    converted = read_one(name, open_document(kind, body))

    assert (converted.text, "hidden text" in converted.remark) == (text, True)


def test_a_torn_office_file_is_named():
    assert "damaged" in read({"a.xlsx": saved(openpyxl.Workbook())[:900]})[1]["a.xlsx"]


def test_a_deleted_item_of_a_list_takes_its_number_along():
    document = docx.Document()
    deleted = [document.add_paragraph(text, style="List Number") for text in ("One", "", "Three")][1]._p
    deleted.pPr.append(parse_xml(f"<w:rPr {nsdecls('w')}><w:del/></w:rPr>"))
    deleted.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>Two</w:delText></w:r></w:del>"))

    assert read_one("a.docx", saved(document)).text == "1. One\n2. Three"


def test_a_sheet_spells_out_what_only_its_looks_tell_and_masks_a_password():
    book = openpyxl.Workbook()
    book.active.append([-1234.5, 90, "Old", CellRichText(TextBlock(InlineFont(strike=True), "9"), " 7")])
    book.active.append(["Password", "xK9vQ2mZ" + "7pL4wR8t", "a", "b"])
    red, number, text, _ = book.active[1]
    red.number_format, number.font, text.font = "#,##0.00;[Red]#,##0.00", Font(strike=True), Font(strike=True)

    assert read_one("a.xlsx", saved(book)).text.split("\n") == [
        "| -1,234.50 | ~~90~~ | ~~Old~~ | ~~9~~ 7 |",
        "| Password | [masked: password] | a | b |",
    ]


def test_white_text_is_hidden_unless_it_has_a_ground():
    white, blue = '<w:color w:val="FFFFFF"/>', '<w:shd w:val="clear" w:fill="000080"/>'
    document = docx.Document()
    for content in (
        run("Pay 5") + run("000", white),
        run("Shaded", white + blue),
        f"<w:pPr>{blue}</w:pPr>{run('Band', white)}",
    ):
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))
    for style, text in (("Medium Shading 1 Accent 1", "Heading"), ("Table Grid", "Secret")):
        cells = document.add_table(1, 2, style).rows[0].cells
        cells[0].text, cells[1].paragraphs[0].add_run(text).font.color.rgb = "A", RGBColor(255, 255, 255)

    converted = read_one("a.docx", saved(document))

    assert converted.text.split("\n\n") == ["Pay 5", "Shaded", "Band", "| A | Heading |", "| A |  |"]
    assert converted.remark == "Its hidden text was left out."


def test_a_white_cell_is_hidden_unless_something_may_show_it():
    book, white = openpyxl.Workbook(), Font(color="FFFFFF")
    book.active.append(["Filled", 9000, "Secret", -5, CellRichText(TextBlock(InlineFont(color="FF0000"), "Run"))])
    book.create_sheet("Styled").append(["Heading"])
    book["Styled"].append([1])
    book["Styled"].add_table(Table(displayName="Costs", ref="A1:A2"))
    filled, _, themed, red, _ = book.active[1]
    for cell in (*book.active[1], book["Styled"]["A1"]):
        cell.font = white
    filled.fill, themed.font = PatternFill("solid", fgColor="000080"), Font(color=Color(theme=0))
    red.number_format = "0;[Red]-0"

    converted = read_one("a.xlsx", saved(book))

    assert converted.text.split("\n\n")[1::2] == ["| Filled |  |  | -5 | Run |", "| Heading |\n| 1 |"]
    assert converted.remark == "Its hidden text was left out."


def test_white_text_is_hidden_in_open_document_too():
    def styled(tag, style, content, more=""):
        return f'<{tag} {tag.partition(":")[0]}:style-name="{style}" {more}>{content}</{tag}>'

    number = ("<text:p>9000</text:p>", 'office:value-type="float" office:value="9000"')
    cells = "".join(styled("table:table-cell", style, *number) for style in ("Band", "White", "Black"))
    sheet = open_document("spreadsheet", f"<table:table><table:table-row>{cells}</table:table-row></table:table>")
    text = styled("text:p", "White", f"Secret {styled('text:span', 'Black', 'Pay 5')}000")
    text += styled("text:p", "Band", "Band")
    shape = '<text:p><draw:rect text:anchor-type="paragraph" draw:z-index="0"/></text:p>'

    assert read_one("a.ods", sheet).text == "| 9000 |  | 9000 |"
    assert read_one("a.odt", open_document("text", text)).text == "Pay 5\n\nBand"
    assert read_one("a.odt", open_document("text", text + shape)).text == "Secret Pay 5000\n\nBand"


def test_a_link_in_a_sheet_keeps_its_address():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A1"].hyperlink = "The ticket", "https://tracker.example/7"

    assert read_one("a.xlsx", saved(book)).text == "| The ticket |\n| [Link on A1: https://tracker.example/7] |"
